"""Deduplication tasks in Chinese and Japanese, with local headers and formats."""

import unicodedata
from typing import Any

import pandas as pd

from benchmarks.varied.population import generate_residents
from benchmarks.varied.random_generator import RandomGenerator, Row
from workbench.datasets.words import generate_vocabulary, parse_word_list

_FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}


def generate_chinese(seed: int) -> pd.DataFrame:
    """Generate shoppers with frequent names of 2 or 3 characters, and unsegmented addresses."""
    rng = RandomGenerator(seed + 1800)
    surnames = "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林高罗郑梁谢宋唐许韩邓冯曹彭曾肖田董潘袁蔡蒋余"
    characters = "伟芳娜敏静丽强磊军洋勇艳杰娟涛明超秀霞平刚英华玉萍红玲燕建文辉鹏宇浩欣婷雪"
    given_names = generate_vocabulary(
        500, list(characters[:20]), list(characters), list(characters)
    )
    homophones = str.maketrans("伟丽静杰明玲燕宇欣军", "玮莉婧洁铭琳艳雨鑫君")
    cities = [
        ("江北省", "临川市"),
        ("江北省", "安平市"),
        ("岭西省", "青阳市"),
        ("海东省", "永宁市"),
    ]
    roads = parse_word_list("人民 解放 中山 建设 和平 文化 新华 长江 朝阳 胜利 光明 青年 迎宾 学府")

    def generate_household() -> Row:
        road = f"{rng.choice('东西南北')}城区{rng.choose_zipf(roads, 5)}路{rng.randint(1, 300)}号"
        unit = (rng.randint(1, 20), f"{rng.randint(1, 18)}0{rng.randint(1, 4)}")
        return {
            "surname": rng.choose_zipf(surnames, 4),
            "city": rng.choose_zipf(cities, 1),
            "road": road,
            "unit": unit,
        }

    def generate_row(person: Row) -> Row:
        name = rng.apply_with_probability(
            lambda text: text.translate(homophones), person["given_name"], 0.12
        )
        province, city = person["city"]
        unit = rng.choice(["{}栋{}室", "{}号楼{}", " {}-{}"]).format(*person["unit"])
        address = rng.choice([province, ""]) + city + person["road"] + unit
        personal_number = rng.add_digit_error(person["personal_number"], 0.03)
        return {
            "会员编号": rng.draw_unique(lambda: rng.draw_digits(9)),
            "姓名": person["surname"] + rng.choose_weighted((12, ""), (1, " ")) + name,
            "手机号码": rng.mask_value(
                rng.choice(["100{}{}", "100-{}-{}", "+86 100{}{}"]).format(
                    personal_number[:4], personal_number[4:]
                ),
                0.2,
            ),
            "出生日期": rng.mask_value(
                rng.choice(["{}-{:02d}-{:02d}", "{}年{}月{}日", "{}/{}/{}"]).format(
                    *person["birth_date"].timetuple()
                ),
                0.25,
            ),
            "收货地址": rng.apply_with_probability(
                lambda text: text.translate(_FULL_WIDTH), address, 0.05
            ),
        }

    return rng.build_table_with_duplicates(
        generate_residents(rng, generate_household, given_names, 2000),
        generate_row,
        repeat_probability=0.35,
    )


def generate_japanese(seed: int) -> pd.DataFrame:
    """Generate companies with three spellings of 株式会社, and full- and half-width characters."""
    rng = RandomGenerator(seed + 1900)
    owners = generate_vocabulary(
        300,
        [],
        list("山川田中高小大松石青白藤森北西東竹長"),
        list("田本井村川野島崎原木橋沢葉谷岡"),
    )
    owners += parse_word_list("サクラ ミドリ アオバ ヒカリ ヤマト フジ アサヒ ツバサ ミライ コスモ")
    trades = parse_word_list(
        "工業 商事 建設 製作所 電機 運輸 食品 印刷 商店 不動産 システム サービス 産業 精機"
    )
    wards = parse_word_list("青葉区 若松区 港南区 白川区 緑区 北浜区")
    districts = parse_word_list("本町 栄町 桜台 旭町 中央 松原 新町 宮前 若草 大和町")
    to_half_width = {
        ord(full_width): chr(code)
        for code in range(0xFF66, 0xFF9E)
        if len(full_width := unicodedata.normalize("NFKC", chr(code))) == 1
    }

    def generate_company() -> Row:
        return {
            "name": rng.draw_unique(lambda: rng.choice(owners) + rng.choice(trades)),
            "forms": rng.choose_weighted(
                (4, ["株式会社", "(株)", "㈱"]), (1, ["有限会社", "(有)", "㈲"])
            ),
            "layout": rng.choice(["{form}{space}{name}", "{name}{space}{form}"]),
            "area": (rng.randrange(len(wards)), rng.randrange(len(districts))),
            "block": (rng.randint(1, 6), rng.randint(1, 25), rng.randint(1, 30)),
            "phone": rng.draw_unique(lambda: f"099-555-{rng.draw_digits(4)}"),
        }

    def generate_row(company: Row) -> Row:
        legal_form = rng.mask_value(rng.choice(company["forms"]), 0.15, "")
        space = rng.choice(["", "", " ", "\u3000"])
        name = company["layout"].format(form=legal_form, space=space, name=company["name"]).strip()
        ward, district = company["area"]
        block = rng.choice(["{}-{}-{}", "{}丁目{}番{}号", "{}丁目{}-{}"]).format(*company["block"])
        address = f"{rng.choice(['北都県', ''])}常盤市{wards[ward]}{districts[district]}{block}"
        width_table: Any = rng.choose_weighted((6, {}), (3, _FULL_WIDTH), (1, to_half_width))
        return {
            "会社名": name.replace("沢", rng.choice("沢沢澤")).translate(width_table),
            "郵便番号": rng.mask_value(f"{rng.choice(['', '〒'])}9{ward}0-00{district}1", 0.15),
            "住所": address.translate(width_table),
            "電話番号": rng.mask_value(
                rng.add_digit_error(company["phone"], 0.03).translate(width_table), 0.3
            ),
        }

    return rng.build_table_with_duplicates(
        [generate_company() for _ in range(1500)], generate_row, repeat_probability=0.42
    )
