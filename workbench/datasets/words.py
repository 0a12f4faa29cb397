"""Word lists in descending order of frequency, and vocabularies generated from them."""

from itertools import product

import numpy as np


def parse_word_list(text: str) -> list[str]:
    """Split `text` on whitespace, and replace the underscores in each word with spaces."""
    return [word.replace("_", " ") for word in text.split()]


# Each entry is "name" or "name/nickname".
_FEMALE_NAME_ENTRIES = parse_word_list("""
    Mary Patricia/Pat Jennifer/Jen Linda Elizabeth/Liz Barbara/Barb Susan/Sue Jessica/Jess Sarah
    Karen Maria Lisa Nancy Margaret/Peggy Sandra/Sandy Ashley Kimberly/Kim Emily Donna Michelle
    Carol Amanda/Mandy Dorothy/Dot Melissa Deborah/Debbie Stephanie/Steph Rebecca/Becky Sharon
    Laura Cynthia/Cindy Kathleen/Kathy Amy Angela/Angie Shirley Anna Brenda Pamela/Pam Emma Nicole
    Helen Samantha/Sam Katherine/Kate Christine/Chris Rachel Carolyn Janet Heather Diane Olivia
    Julie Joyce Victoria/Vicky Ruth Virginia/Ginny Lauren Kelly Joan Evelyn Judith/Judy Megan
    Andrea Cheryl Hannah Jacqueline/Jackie Martha Gloria Teresa/Terry Madison Frances/Fran Sofia
    Abigail/Abby Alice Grace Denise Amber Danielle Marilyn Beverly/Bev Isabella/Bella Natalie
    Brittany Charlotte Kayla Alexis Lori Rosa Carmen Lucía Priya Mei Aisha Fatima Keisha Yolanda
    Ingrid Naomi Leila Renée Zoe Imani Ananya Yuki Svetlana Guadalupe Esther Miriam Noor Thuy
""")
_MALE_NAME_ENTRIES = parse_word_list("""
    James/Jim Robert/Bob John Michael/Mike David/Dave William/Bill Richard/Rick Joseph/Joe
    Thomas/Tom Charles/Chuck Christopher/Chris Daniel/Dan Matthew/Matt Anthony/Tony Mark Donald/Don
    Steven/Steve Paul Andrew/Andy Joshua/Josh Kenneth/Ken Kevin Brian George Timothy/Tim Ronald/Ron
    Edward/Ed Jason Jeffrey/Jeff Ryan Jacob/Jake Gary Nicholas/Nick Eric Jonathan/Jon Lawrence/Larry
    Justin Scott Brandon Benjamin/Ben Samuel/Sam Gregory/Greg Alexander/Alex Frank Patrick/Pat
    Raymond/Ray Dennis Tyler Aaron José Adam Nathan/Nate Henry/Hank Douglas/Doug Zachary/Zach
    Peter/Pete Kyle Ethan Walter/Walt Noah Jeremy Keith Roger Gerald/Jerry Harold/Hal Sean Austin
    Carl Arthur/Art Dylan Jesse Bruce Gabriel/Gabe Logan Albert/Al Juan Wayne Elijah Vincent/Vince
    Ralph Eugene/Gene Russell/Russ Philip/Phil Luis Carlos Miguel Wei Ahmed Omar Raj Darnell
    Malik Andre Hiroshi Dmitri Mateo Tariq Kwame Minh Arjun Theodore/Ted Frederick/Fred Hugo Felix
""")
FEMALE_NAMES = [name.partition("/")[0] for name in _FEMALE_NAME_ENTRIES]
MALE_NAMES = [name.partition("/")[0] for name in _MALE_NAME_ENTRIES]
NICKNAMES = dict(
    name.split("/") for name in _FEMALE_NAME_ENTRIES + _MALE_NAME_ENTRIES if "/" in name
)

SURNAMES = parse_word_list("""
    Smith Johnson Williams Brown Jones Garcia Miller Davis Rodriguez Martinez Hernandez Lopez
    Gonzalez Wilson Anderson Taylor Moore Jackson Lee Perez Thompson White Harris Sanchez Clark
    Ramirez Lewis Robinson Walker Young Allen King Wright Torres Nguyen Hill Flores Green Adams
    Nelson Baker Hall Rivera Campbell Mitchell Carter Roberts Gomez Phillips Evans Turner Diaz
    Parker Cruz Edwards Collins Reyes Stewart Morris Morales Murphy Cook Rogers Gutierrez Ortiz
    Morgan Cooper Peterson Bailey Reed Ramos Cox Ward Richardson Watson Brooks Chavez Wood Bennett
    Gray Mendoza Ruiz Hughes Price Alvarez Castillo Sanders Patel Myers Long Ross Foster Jimenez
    Powell Jenkins Perry Sullivan Bell Coleman Butler Henderson Barnes Fisher Vasquez Simmons
    Romero Patterson Hamilton Graham Reynolds Griffin Wallace Moreno Hayes Bryant Herrera Gibson
    Ellis Tran Medina Aguilar Stevens Murray Ford Castro Marshall Owens Harrison McDonald Woods
    Washington Kennedy Wells Vargas Chen Freeman Webb Tucker Guzman Burns Crawford Olson Simpson
    Porter Hunter Gordon Silva Shaw Snyder Mason Dixon Muñoz Hunt Hicks Holmes Palmer Wagner
    Schmidt O'Brien Wang Singh Kowalski Okafor Cohen Novak Yamamoto Haddad Lindqvist DeLuca Park
    Petrov O'Connor Van_Dyke Abernathy Castellano Fitzgerald Mensah Rosenberg Khan Dubois Peña
""")

NAME_STEMS = parse_word_list("""
    Ash Black Brad Brook Cald Carl Clay Crom Dal Dun East Elm Fair Fen Gar Glen Gold Gran Hal Har
    Hart Haw Hol Kel Ken Kings Kirk Lang Lark Lin Lock Mar May Mel Mid Mont Mor New Nor Oak Pem
    Pres Rad Ram Red Rock Rose Ruther Sal Shel Sher Stan Stock Strat Sum Sut Tal Thorn Town Van
    Wake Wal War West Whit Wil Win Wood Yar Ald Bar Beck Bir Blan Bram Bur Chal Chat Cran Dar Den
    Farn Ful Gil Ham Hen Hib Kemp Lath Lud Mal Ned Orm Pax Pick Quin Raw Sed Skel Tem Tol Up Ver
""")
NAME_INFIXES = ["", *parse_word_list("en er ing el an is or it am")]
SURNAME_SUFFIXES = parse_word_list("""
    ley son ford well by man ham worth wick more field ridge stein berg ski ner ett ard ow croft
    shaw combe land den ris vey lund holm ini ova ez ian quist sen dale mark ory ick ell us
""")
TOWN_SUFFIXES = parse_word_list("""
    ton ville field burg wood port dale view haven mont bury boro crest side bridge water ford
""")
TOWN_QUALIFIERS = [
    "",
    *(f" {word}" for word in parse_word_list("Falls Heights Springs Park Lake Junction")),
]
GIVEN_NAME_PREFIXES = parse_word_list("""
    Al Am Ar Bel Cal Car Dan Dar Del El Em Far Gal Hal Is Jan Jor Kal Kar Lan Lor Mal Mar Mir Nal
    Nor Or Ral Ros Sal Sel Shan Tal Tam Val Ver Yas Zan
""")
FEMALE_NAME_SUFFIXES = parse_word_list("a ia ina ene ella ise ana ita yn issa ora ette ika een")
MALE_NAME_SUFFIXES = parse_word_list("o en on an io ius el ek im ard ico ell ir as")

STREETS = parse_word_list("""
    Main Oak Maple Park Cedar Pine Elm Lake Hill Walnut Church Mill Spring Ridge River Highland
    Sunset 2nd 3rd 1st 4th 5th Lincoln Jefferson Franklin Chestnut Willow Meadow Forest Market
    Railroad Prospect Union School Cherry Birch Hickory Dogwood Locust Valley Broad Center Water
    Orchard Laurel Sycamore Poplar Magnolia College Quarry Harbor Canal Summit Juniper 12th 21st
""")
STREET_TYPES = {
    "Street": "St", "Avenue": "Ave", "Road": "Rd", "Drive": "Dr", "Lane": "Ln", "Court": "Ct",
    "Boulevard": "Blvd", "Place": "Pl", "Terrace": "Ter", "Parkway": "Pkwy",
}  # fmt: skip
# One two-digit ZIP code prefix per state.
STATE_ZIP_PREFIXES = {
    "IL": 61, "PA": 17, "OH": 44, "NY": 13, "MA": 1, "WI": 54, "MI": 49, "NC": 28, "TX": 76,
    "CA": 95, "GA": 31, "NJ": 8, "VA": 23, "MN": 56, "CO": 81, "OR": 97, "WA": 98, "TN": 38,
    "MO": 64, "FL": 33, "IN": 47, "AZ": 85, "KY": 41, "IA": 51,
}  # fmt: skip
LANDMARKS = parse_word_list("""
    Summit Riverside Pioneer Harbor Liberty Cornerstone Blue_Heron Evergreen Lakeside Keystone
    Northstar Redwood Prairie Beacon Granite Copper_Creek Silver_Oak Meridian Heritage Juniper
    Ironwood Bayview Horizon Old_Mill Three_Rivers Foxglove Sunrise Tall_Pines Anchor Kestrel
    Crossroads Alder Bright_Star Stonegate Willow_Bend Compass Red_Fern Highpoint Lantern Quince
""")
TRADES_BY_INDUSTRY = {
    "Health": parse_word_list(
        "Dental Family_Medicine Pharmacy Physical_Therapy Eye_Care Medical_Center"
    ),
    "Construction": parse_word_list(
        "Construction Roofing Plumbing_&_Heating Electric Paving Builders"
    ),
    "Food": parse_word_list("Bakery Brewing Catering Foods Coffee_Roasters Market"),
    "Manufacturing": parse_word_list(
        "Manufacturing Tool_&_Die Plastics Industries Steel Packaging"
    ),
    "Services": parse_word_list(
        "Associates Consulting Insurance_Services Engineering Realty Printing"
    ),
    "Transport": parse_word_list(
        "Logistics Freight Motors Auto_Repair Moving_&_Storage International"
    ),
    "Technology": parse_word_list(
        "Technologies Systems Software Laboratories Communications Analytics"
    ),
}


def generate_vocabulary(count: int, base_words: list[str], *part_lists: list[str]) -> list[str]:
    """Return up to `count` distinct words: `base_words`, then compounds of `part_lists`.

    Compounds with more empty parts come first. Ties are in a fixed random order, so that the
    frequent words do not share a prefix.
    """
    compounds = list(product(*part_lists))
    permutation = np.random.default_rng(0).permutation(len(compounds)).tolist()
    order = sorted(permutation, key=lambda index: -compounds[index].count(""))[:count]
    return list(dict.fromkeys([*base_words, *("".join(compounds[index]) for index in order)]))[
        :count
    ]


def generate_surnames(count: int) -> list[str]:
    """Return up to `count` surnames: real ones, followed by synthetic ones."""
    return generate_vocabulary(count, SURNAMES, NAME_STEMS, NAME_INFIXES, SURNAME_SUFFIXES)


def generate_given_names(count: int) -> tuple[list[str], list[str]]:
    """Return up to `count` female and `count` male names: real ones, then synthetic ones."""
    return (
        generate_vocabulary(count, FEMALE_NAMES, GIVEN_NAME_PREFIXES, FEMALE_NAME_SUFFIXES),
        generate_vocabulary(count, MALE_NAMES, GIVEN_NAME_PREFIXES, MALE_NAME_SUFFIXES),
    )


def generate_town_names(count: int) -> list[str]:
    """Return up to `count` synthetic town names."""
    return generate_vocabulary(count, [], NAME_STEMS, TOWN_SUFFIXES, TOWN_QUALIFIERS)
