"""Arguments that `age` and `batch` share."""

from argparse import ArgumentParser


def add_output_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--model", default="cain", metavar="{cain,aem,FILE}")
    parser.add_argument("--framing", choices=("portrait", "photo"), default="portrait")
    parser.add_argument(
        "--public",
        dest="is_public",
        action="store_true",
        help="omit the INTERNAL mark from a presentation variant",
    )
    parser.add_argument(
        "--language",
        default="en",
        metavar="CODE",
        help="of the label: en, es, fr, de, pt, zh or ar, or two, as in en,es; "
        "the translations are model-made",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace existing output files")
