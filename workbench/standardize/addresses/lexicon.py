"""The lexicon of US addresses. Suffixes follow USPS Publication 28."""


def _split_entries(table: str) -> list[list[str]]:
    return [entry.split() for entry in table.split(",")]


def _map_standard_forms(table: str) -> dict[str, str]:
    """Map every spelling in each comma-separated entry to the entry's first."""
    return {spelling: entry[0] for entry in _split_entries(table) for spelling in entry}


STREET_SUFFIXES = _map_standard_forms("""
    aly alley allee ally, anx annex anex annx, arc arcade,
    ave avenue av aven avenu avn avnue, bch beach, bnd bend, blf bluff bluf,
    blvd boulevard boul boulv, br branch brnch, brg bridge brdge, brk brook,
    byp bypass bypa bypas byps, cyn canyon canyn cnyn, cswy causeway causwa,
    ctr center cen cent centr centre cnter cntr, cir circle circ circl crcl crcle,
    cmn common, cor corner, ct court, cv cove, crk creek, cres crescent crsent crsnt,
    xing crossing crssng, dr drive driv drv, est estate, ests estates,
    expy expressway exp expr express expw, ext extension extn extnsn, fld field,
    frst forest forests, fwy freeway freewy frway frwy, gdn garden gardn grden grdn,
    gdns gardens grdns, gtwy gateway gatewy gatway gtway, gln glen, grn green,
    grv grove grov, hbr harbor harb harbr hrbor, hts heights ht,
    hwy highway highwy hiway hiwy hway, hl hill, hls hills, holw hollow hllw hollows holws,
    is island islnd, jct junction jction jctn junctn juncton, lk lake, lndg landing lndng,
    ln lane, loop loops, mall, mnr manor, mdw meadow, mdws meadows medows,
    mtn mountain mntain mntn mountin mtin, orch orchard orchrd, oval ovl, park prk,
    pkwy parkway parkwy pkway pky, pass, path paths, pike pikes, pl place, plz plaza plza,
    pt point, rnch ranch, rdg ridge rdge, rd road, rte route, row, run,
    spg spring spng sprng, sq square sqr sqre squ, sta station statn stn,
    st street str strt, smt summit sumit sumitt, ter terrace terr, trce trace traces,
    trl trail trails trls, tpke turnpike trnpk turnpk, vly valley vally vlly, vw view,
    vlg village vill villag villg, vis vista vist vst vsta, walk walks, way wy
""")
DIRECTIONS = _map_standard_forms("""
    n north, s south, e east, w west, ne northeast, nw northwest, se southeast, sw southwest
""")
UNIT_DESIGNATORS = _map_standard_forms("""
    building bldg blg, floor fl flr, suite ste, apt apartment, unit, rm room,
    dept department, flat, lot, spc space, trlr trailer, pmb
""")
# Units that take no identifier.
POSITIONS = _map_standard_forms("""
    rear, frnt front, uppr upper, lowr lower, bsmt basement, ph penthouse, lbby lobby
""")
STANDARD_FORMS = STREET_SUFFIXES | DIRECTIONS | UNIT_DESIGNATORS | POSITIONS | {"saint": "st"}

ORDINALS = _map_standard_forms("""
    1st first, 2nd second, 3rd third, 4th fourth, 5th fifth, 6th sixth, 7th seventh, 8th eighth,
    9th ninth, 10th tenth, 11th eleventh, 12th twelfth, 13th thirteenth, 14th fourteenth,
    15th fifteenth, 16th sixteenth, 17th seventeenth, 18th eighteenth, 19th nineteenth,
    20th twentieth, 30th thirtieth, 40th fortieth, 50th fiftieth, 60th sixtieth, 70th seventieth,
    80th eightieth, 90th ninetieth
""")
TENS = {
    word: digit
    for digit, word in enumerate("twenty thirty forty fifty sixty seventy eighty ninety".split(), 2)
}
FRACTIONS = ("1/2", "1/4", "3/4", "1/3", "2/3")

# A number after one of these names the road, as in `Highway 12`; it is no house number.
NUMBERED_ROAD_SUFFIXES = ("hwy", "rte", "rd", "loop", "ave")

# The suffixes that are hardly ever part of a town's name, as `Park`, `Lake` and `Center` are.
ROAD_SUFFIXES = (
    *NUMBERED_ROAD_SUFFIXES,
    "st",
    "dr",
    "blvd",
    "ln",
    "pkwy",
    "way",
    "ct",
    "pl",
    "cir",
    "trl",
    "pike",
)

BOX_PHRASES = _split_entries("po box, p o box, post office box, pobox, p obox")
COUNTRY_PHRASES = _split_entries("united states of america, united states, u s a, usa, us")

_STATES = _split_entries("""
    al alabama, ak alaska, az arizona, ar arkansas, ca california, co colorado,
    ct connecticut, de delaware, dc district of columbia, fl florida, ga georgia, hi hawaii,
    id idaho, il illinois, in indiana, ia iowa, ks kansas, ky kentucky, la louisiana,
    me maine, md maryland, ma massachusetts, mi michigan, mn minnesota, ms mississippi,
    mo missouri, mt montana, ne nebraska, nv nevada, nh new hampshire, nj new jersey,
    nm new mexico, ny new york, nc north carolina, nd north dakota, oh ohio, ok oklahoma,
    or oregon, pa pennsylvania, ri rhode island, sc south carolina, sd south dakota,
    tn tennessee, tx texas, ut utah, vt vermont, va virginia, wa washington,
    wv west virginia, wi wisconsin, wy wyoming, as american samoa, gu guam,
    mp northern mariana islands, pr puerto rico, vi virgin islands,
    aa armed forces americas, ae armed forces europe, ap armed forces pacific
""")
STATE_CODES = {" ".join(name): code for code, *name in _STATES} | {
    code: code for code, *_ in _STATES
}
