"""Smoke-test the installed `workbench dedupe` and `workbench app` in the working directory."""

import re
import subprocess
import sys
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import workbench as wb

executable = str(Path(sys.executable).with_name("workbench"))

wb.datasets.people(300).drop(columns="entity").to_csv("people.csv", index=False)
subprocess.run([executable, "dedupe", "people.csv", "-o", "clusters.csv"], check=True)
cluster_ids = wb.read("clusters.csv")["cluster_id"]
assert len(cluster_ids) == 300 and 150 < cluster_ids.nunique() < 250, cluster_ids.nunique()

with subprocess.Popen(
    [executable, "app", "--no-browser"], stdout=subprocess.PIPE, text=True
) as server:
    try:
        url = re.search(r"http://127\.0\.0\.1:\S+", server.stdout.readline())[0]
        html = build_opener(ProxyHandler({})).open(url, timeout=900).read().decode()
    finally:
        server.terminate()
assert "application/vnd.jupyter.widget-view+json" in html and "Traceback" not in html, html[-3000:]
print("The command and the app run outside the checkout.")
