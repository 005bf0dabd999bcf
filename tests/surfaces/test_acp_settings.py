import pytest

from capdrill.surfaces.acp.settings import setting_in


def opened(**options):
    listed = [
        {"id": id, "currentValue": values[0], "options": [{"value": each} for each in values]}
        for id, values in options.items()
    ]
    return {"configOptions": listed}


@pytest.mark.parametrize(
    ("options", "found"),
    [
        ({"web_access": ["off", "on"], "approval": ["ask", "yolo"]}, "approval"),
        ({"compaction_mode": ["early", "late"], "agent": ["build", "plan"]}, "agent"),
        ({"thinking_mode": ["on", "off"], "model": ["a", "b"]}, None),
    ],
)
def test_a_mode_without_a_category_is_known_first_by_its_values(options, found):
    setting = setting_in(opened(**options), "mode")
    assert (setting and setting.option_id) == found
