from engine.models.library import SHIPPED_MODELS
from engine.models.serialization import read_weights, write_weights


def test_imported_model_is_selectable_and_removal_restores_the_default(sample_driver, tmp_path):
    driver = sample_driver
    header, tensors = read_weights(SHIPPED_MODELS["aem"])
    model_path = tmp_path / "mine.safetensors"
    write_weights(model_path, header.model_copy(update={"age_range": (20, 60)}), tensors)
    dialog = driver.window.dialogs.show_models_dialog()
    driver.click_widget(dialog.import_button)
    driver.select_file(model_path)
    driver.select_model("m")
    assert driver.session.controls.model.endswith(model_path.name)
    result_view = driver.workbench.result_page.result_view
    driver.wait_until(lambda: result_view.hint)
    assert "20 to 60" in result_view.hint

    dialog.model_list.setCurrentRow(3)
    driver.click_widget(dialog.remove_button)
    driver.answer_prompt("Delete")
    driver.wait_until_idle()
    assert driver.wait_for_result().parameters.model == "cain"
    assert dialog.model_list.count() == 3
