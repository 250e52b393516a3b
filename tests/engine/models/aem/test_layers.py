import torch

from engine.models.aem.layers import EditingModule, interpolate_age_groups


def test_editing_module_matches_equations_1_to_4():
    module = EditingModule(channels=1, condition_size=1)
    with torch.no_grad():
        for parameter in module.parameters():
            parameter.zero_()
        module.gates.weight[:, :, 1, 1] = torch.tensor([[1.0, 0], [0, 2]])
        module.candidate.weight[0, :, 1, 1] = torch.tensor([3.0, -1])
    state = torch.tensor(0.5)
    condition = torch.tensor(1.0)
    reset_gate = torch.sigmoid(state)
    update_gate = torch.sigmoid(2 * condition)
    candidate = torch.tanh(3 * reset_gate * state - condition)
    expected = (1 - update_gate) * state + update_gate * candidate
    actual = module.apply_gru_step(state.view(1, 1, 1, 1), condition.view(1, 1))
    torch.testing.assert_close(actual.squeeze(), expected)


def test_intermediate_age_interpolates_features_of_two_groups():
    group_features = torch.tensor([10.0, 20, 40])
    age_code = torch.tensor([[0, 0.25, 0.75]])
    features = interpolate_age_groups(
        lambda group_code: (group_code @ group_features).view(1, 1, 1, 1), age_code
    )
    assert features.item() == 35
