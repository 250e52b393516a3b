"""`likeness age`: render one photo at a target age."""

__lazy_modules__ = [
    "dataclasses",
    "datetime",
    "engine.age_estimates",
    "engine.ages",
    "engine.attribute_text",
    "engine.attributes",
    "engine.cases.ages",
    "engine.faces.face",
    "engine.faces.quality",
    "engine.faces.subject",
    "engine.headline",
    "engine.images.decoding",
    "engine.images.encoding",
    "engine.images.page_search",
    "engine.images.preprocessing",
    "engine.io.atomic_write",
    "engine.languages",
    "engine.models.library",
    "engine.portrait_options",
    "engine.render_parameters",
    "engine.rendering.framing",
    "engine.templates.file_loading",
]

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine.age_estimates import Age, format_age
from engine.ages import MAX_AGE, parse_sex, validate_ages
from engine.attribute_text import describe_applied_attributes, parse_controls
from engine.attributes import get_control_warnings
from engine.cases.ages import combine_ages, parse_optional_date
from engine.cli.output_arguments import add_output_arguments
from engine.errors import UserError
from engine.faces.face import select_face
from engine.faces.quality import get_age_warnings, get_photo_warnings
from engine.faces.subject import Subject
from engine.headline import format_headline
from engine.images.decoding import DecodedPhoto, decode_source_photo, open_photo_file, read_photo
from engine.images.encoding import encode_result, validate_output_path
from engine.images.page_search import select_face_page
from engine.images.preprocessing import Preprocessing
from engine.io.atomic_write import open_atomic
from engine.languages import parse_languages
from engine.models.library import resolve_model_pair
from engine.portrait_options import parse_studio, parse_template_options
from engine.render_parameters import (
    DEFAULT_PRESENTATION_STRENGTH,
    Presentation,
    RenderParameters,
    Style,
    blend_styles,
    create_seeded_style,
)
from engine.rendering.framing import create_framed_canvas
from engine.templates.file_loading import get_template_notes, load_template

if TYPE_CHECKING:
    from engine.faces.detection import FaceDetector
    from engine.pipeline import AgingPipeline


def configure_parser(parser: ArgumentParser) -> None:
    add_argument = parser.add_argument
    add_argument("photo_path", type=Path, metavar="PHOTO")
    add_argument("--from-age", type=float, help="the age in the photo; by default, from the dates")
    add_argument("--to-age", type=float, help="the target age, 1 to 90; by default, the age today")
    add_argument("--birth-date", default="", metavar="DATE", help="such as 2002-05-17 or 2002")
    add_argument("--photo-date", default="", metavar="DATE", help='such as "about 2008"')
    add_argument("--sex", required=True, metavar="{female,male}")
    add_argument(
        "--out",
        dest="output_path",
        type=Path,
        required=True,
        metavar="FILE",
        help="PNG, JPEG or TIFF",
    )
    add_argument("--face", type=int, metavar="N", help="face number from 1, left to right")
    add_argument(
        "--page",
        type=int,
        metavar="N",
        help="page of a PDF or TIFF; by default, the one with a face",
    )
    add_argument(
        "--unfade", dest="correct_fading", action="store_true", help="correct a faded print first"
    )
    add_argument(
        "--weight",
        dest="body_weight",
        metavar="WEIGHT",
        type=float,
        default=0.0,
        help="body weight, from -1 (lighter) to 1 (heavier)",
    )
    add_argument(
        "--hardness",
        dest="aging_strength",
        metavar="HARDNESS",
        type=float,
        default=1.0,
        help="strength of skin and hair ageing, 0.5 to 1.5",
    )
    add_argument("--grey", "--gray", default="", help="0 (no grey hair) to 1 (all grey), or auto")
    add_argument("--hairline", default="", help="0 (full hair) to 1 (bald on top), or auto")
    add_argument("--beard", default="", help="0 (clean-shaven) to 1 (a full beard), or auto")
    add_argument(
        "--glasses",
        nargs="?",
        const="yes",
        default="",
        metavar="{yes,no,auto}",
        help="add or remove glasses; without a value, yes",
    )
    add_argument("--presentation", choices=("female", "male"), help="show the person as this sex")
    add_argument("--style", nargs="+", default=[], help="a seed or a reference photo; two to blend")
    add_argument("--blend", type=float, default=0.5, help="0 is the first style, and 1 the second")
    add_argument("--strength", type=float, help="presentation strength, 0 to 1.5")
    _add_portrait_arguments(parser)
    add_output_arguments(parser)
    parser.set_defaults(run_command=_run_age)


def _add_portrait_arguments(parser: ArgumentParser) -> None:
    add_argument = parser.add_argument
    add_argument(
        "--template", type=Path, metavar="PHOTO", help="an adult's portrait, for hair and clothes"
    )
    add_argument("--template-face", default="", metavar="N", help="face number in the template")
    as_flag: dict[str, Any] = {"action": "store_const", "const": "yes", "default": ""}
    add_argument("--mirror-template", **as_flag, help="mirror the template, and not the face")
    add_argument(
        "--template-hair-colour",
        "--template-hair-color",
        **as_flag,
        help="use the template's hair colour instead of the person's",
    )
    add_argument("--mouth", default="", metavar="{photo,closed,template}")
    add_argument("--backdrop", default="", metavar="{photo,grey,blue,white}")


def _run_age(arguments: Namespace) -> int:
    photo_path = arguments.photo_path
    output_path = arguments.output_path
    from_age, to_age, warnings = _resolve_ages(arguments)
    parameters = _create_parameters(arguments, from_age, to_age)
    reference_paths = [Path(style) for style in arguments.style if not style.isdecimal()]
    languages = parse_languages(arguments.language)
    template_options = parse_template_options(vars(arguments))
    for source_path in filter(None, (photo_path, arguments.template, *reference_paths)):
        validate_output_path(output_path, source_path, overwrite=arguments.overwrite)
    page = 1 if arguments.page is None else arguments.page
    photo = _decode_page(arguments, page)

    from engine.batch.prefetching import limit_render_threads
    from engine.devices import select_device
    from engine.faces.detection import FaceDetector
    from engine.pipeline import AgingPipeline
    from engine.pipeline.studio_warnings import get_studio_warnings

    pipeline = AgingPipeline(select_device(arguments.device))
    detector = FaceDetector()
    faces = detector.detect_faces(photo.pixels)
    if not faces and arguments.page is None and photo.page_count > 1:
        with open_photo_file(photo_path) as file:
            page = select_face_page(file, photo_path.name, photo.page_count, detector.detect_faces)
        if page > 1:
            photo = _decode_page(arguments, page)
            faces = detector.detect_faces(photo.pixels)
    face = select_face(faces, arguments.face, photo_path.name)
    subject = Subject(photo.pixels, face, tuple(faces))
    if template_options:
        loaded = load_template(arguments.template, template_options, detector.detect_faces)
        subject = replace(subject, files=loaded.files)
        parameters = replace(parameters, template=loaded.template)
    if parameters.presentation and arguments.style:
        style = _resolve_style(arguments, parameters.presentation.model, pipeline, detector)
        parameters = replace(parameters, presentation=replace(parameters.presentation, style=style))

    with limit_render_threads(photo_path):  # So that the pixels equal a batch row's.
        canvas = create_framed_canvas(subject, arguments.framing, template=parameters.template)
        image = pipeline.render_image(subject, parameters, canvas)
    is_internal = parameters.presentation is not None and not arguments.is_public
    content = encode_result(
        image,
        format_headline(parameters, languages),
        output_path,
        is_internal=is_internal,
        languages=languages,
    )
    with open_atomic(output_path) as output_file:
        output_file.write(content)

    warnings += get_photo_warnings(subject) + get_age_warnings(from_age.years, to_age.years)
    warnings += get_control_warnings(parameters.attributes, to_age.years)
    warnings += get_template_notes(face, parameters.template, arguments.framing)
    warnings += pipeline.run_on_subject(
        subject, lambda cache: get_studio_warnings(cache, parameters)
    )
    if photo.page_count > 1:
        warnings.append(f"This is page {page} of {photo.page_count}. Use --page to select another.")
    ages_line = f"Ages: {format_age(from_age)} in the photo, {format_age(to_age)} shown"
    print(f"Saved {output_path}", f"Device: {pipeline.device}", ages_line, sep="\n")
    applied = pipeline.resolve_applied_attributes(subject, parameters)
    texts = describe_applied_attributes(parameters.attributes, applied)
    print(
        *(f"{option.capitalize()}: {text}" for option, text in texts.items()), *warnings, sep="\n"
    )
    return 0


def _decode_page(arguments: Namespace, page: int) -> DecodedPhoto:
    preprocessing = Preprocessing(page, correct_fading=arguments.correct_fading)
    with open_photo_file(arguments.photo_path) as file:
        return decode_source_photo(file, arguments.photo_path.name, preprocessing)


def _resolve_ages(arguments: Namespace) -> tuple[Age, Age, list[str]]:
    """Return the age in the photo, the target age, and the warnings about them."""
    if arguments.from_age is not None:
        validate_ages(arguments.from_age, MAX_AGE)  # NaN must not reach the date arithmetic.
    ages = combine_ages(
        parse_optional_date(arguments.birth_date, "--birth-date"),
        parse_optional_date(arguments.photo_date, "--photo-date"),
        arguments.from_age,
        date.today(),
    )
    to_age = ages.default_target_age if arguments.to_age is None else Age(arguments.to_age)
    if ages.age_in_photo is None:
        raise UserError(
            "The age in the photo is missing. Give --from-age, or --birth-date and --photo-date."
        )
    if to_age is None:
        raise UserError("The target age is missing. Give --to-age or --birth-date.")
    if ages.conflict_message:
        raise UserError(ages.conflict_message)
    return ages.age_in_photo, to_age, ages.warnings


def _create_parameters(arguments: Namespace, from_age: Age, to_age: Age) -> RenderParameters:
    """Return the parameters with the default style, since resolving --style may need torch."""
    sex = parse_sex(arguments.sex)
    aging_model, translator_model = resolve_model_pair(arguments.model)
    presentation = None
    if arguments.presentation not in (None, sex):
        strength = (
            DEFAULT_PRESENTATION_STRENGTH if arguments.strength is None else arguments.strength
        )
        presentation = Presentation(strength=strength, model=translator_model)
    elif arguments.style or translator_model == arguments.model:
        raise UserError(f"--style or a MUNIT --model needs a --presentation other than {sex}.")
    if len(arguments.style) > 2:
        raise UserError(f"--style has {len(arguments.style)} values. Give one, or two to blend.")
    return RenderParameters(
        from_age=from_age.years,
        to_age=to_age.years,
        is_to_age_approximate=to_age.is_approximate,
        sex=sex,
        model=aging_model,
        body_weight=arguments.body_weight,
        aging_strength=arguments.aging_strength,
        presentation=presentation,
        attributes=parse_controls(vars(arguments)),
        studio=parse_studio(vars(arguments)),
    )


def _resolve_style(
    arguments: Namespace, model_name: str, pipeline: "AgingPipeline", detector: "FaceDetector"
) -> Style:
    """Return the blend of the --style values, each a seed or the path of a reference photo."""
    styles = []
    for value in arguments.style:
        if value.isdecimal():
            styles.append(create_seeded_style(int(value)))
        else:
            reference_path = Path(value)
            reference = detector.detect_reference_face(
                read_photo(reference_path), reference_path.name
            )
            styles.append(pipeline.extract_style(reference, arguments.presentation, model_name))
    return blend_styles(styles[0], styles[-1], arguments.blend)
