import pytest

from engine.paths import ATTRIBUTE_WEIGHTS_DIRECTORY

COMPONENT_NAMES = sorted(path.stem for path in ATTRIBUTE_WEIGHTS_DIRECTORY.glob("*.safetensors"))
EXPECTED_COLUMNS = {
    "beard": "beard",
    "glasses": "glasses column",
    "gray_hair": "gray_hair column",
    "hairline": "baldness",
    "head_analyzer": "attribute columns",
}


@pytest.mark.parametrize("component_name", COMPONENT_NAMES)
def test_every_shipped_component_refuses_data_without_attribute_labels(
    run_cli, dataset, tmp_path, component_name
):
    output_path = tmp_path / "tables.safetensors"
    exit_status, message = run_cli("fit-attributes", component_name, dataset, "--out", output_path)
    assert exit_status == 2
    assert EXPECTED_COLUMNS[component_name] in message
    assert not output_path.exists()
