"""`likeness evaluate`: compute the papers' metric tables for a model on labeled photos."""

from argparse import Namespace
from pathlib import Path

from engine.devices import select_device
from engine.errors import UserError
from engine.io.atomic_write import open_atomic
from engine.io.csv_tables import encode_table
from engine.io.file_names import find_unused_path
from engine.models.layers import move_to_device
from engine.models.munit.base import SexTranslator
from engine.models.registry import LoadedModel, load_model
from training.contact_sheets import write_contact_sheet
from training.data.cache import AlignedFaces
from training.evaluation.features import FALSE_MATCH_RATE, FeatureExtractor
from training.evaluation.tables import Evaluator, Table
from training.evaluation.validation import render_sample_sheet
from training.pretrained.facenet import find_cached_facenet, resolve_facenet_path

_DEFAULT_GROUP_MIN_AGES = (0, 14, 21, 31, 41, 51, 63)  # The papers' age groups.


def run_evaluate_command(arguments: Namespace) -> int:
    output_directory = arguments.out or find_unused_path(Path(), "evaluation", "")
    if output_directory.is_file() or any(output_directory.glob("*")):
        raise UserError(f"--out {output_directory} is not an empty directory. Choose another path.")
    if arguments.faces < 2:
        raise UserError(f"--faces is {arguments.faces}. It must be 2 or more.")
    model = load_model(arguments.model)
    device = select_device(arguments.device)
    facenet_path = resolve_facenet_path(arguments) or find_cached_facenet()
    faces = AlignedFaces(arguments.data, label_rules=arguments.label_rules)
    faces = faces.select_ages(*model.header.age_range)
    move_to_device(model.generator, device.torch_device)
    extractor = FeatureExtractor(device, face_analyzer=None, facenet_path=facenet_path)
    evaluator = Evaluator(model.generator, faces, extractor, max_group_size=arguments.faces)
    if isinstance(model.generator, SexTranslator):
        tables = evaluator.evaluate_translation()
    else:
        tables = evaluator.evaluate_aging(sorted(set(arguments.groups or _DEFAULT_GROUP_MIN_AGES)))

    sections = [_format_method(model, evaluator.matcher.threshold, has_facenet=bool(facenet_path))]
    sections += [_format_table(name, table) for name, table in tables.items()]
    report = "\n\n".join(sections)
    contents_by_name = {f"{name}.csv": encode_table(table) for name, table in tables.items()}
    contents_by_name["report.txt"] = f"{report}\n".encode()
    for file_name, content in contents_by_name.items():
        with open_atomic(output_directory / file_name) as file:
            file.write(content)
    sheet = render_sample_sheet(model.generator, faces, model.header.age_range, device)
    write_contact_sheet(output_directory / "sheet.jpg", sheet)
    print(f"{report}\n\nSaved the tables and a contact sheet in {output_directory}")
    return 0


def _format_method(model: LoadedModel, threshold: float, *, has_facenet: bool) -> str:
    """Return the report's preamble: the networks that computed the metrics, and their biases."""
    matcher_name = (
        "FaceNet" if has_facenet else "the face analyser's features, a weaker matcher than FaceNet"
    )
    lines = [
        f"Model: {model.path.name} ({model.header.family}, {model.header.preset} preset)",
        "Age, sex and Frechet features: the shipped face analyser, a small ResNet.",
        f"Matcher: {matcher_name}. Its threshold, {threshold:.3f}, gives a false match rate of "
        f"{FALSE_MATCH_RATE:.1%} on this data.",
    ]
    if model.header.preset == "tuned":
        lines.append(
            "Warning: this model was trained against a face analyser, so the metrics are "
            "optimistically biased."
        )
    if model.header.family == "aem":
        lines.append(
            "Warning: AEM's identity loss uses FaceNet or the face analyser. "
            "Its model card states which."
        )
    return "\n".join(lines)


def _format_table(title: str, table: Table) -> str:
    """Return `title` and `table` as text with right-aligned columns."""
    rows = [[str(cell) for cell in row] for row in table]
    column_widths = [max(map(len, column)) + 2 for column in zip(*rows, strict=True)]
    return "\n".join([title, *("".join(map(str.rjust, row, column_widths)) for row in rows)])
