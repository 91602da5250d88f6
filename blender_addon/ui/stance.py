"""The Stance panel, inside Costume."""
# mypy: disable-error-code="valid-type"

from typing import Any

from bpy.props import StringProperty

from gaitwright.core.errors import RigError
from gaitwright.core.stance import StanceAnalysis, span_in_degrees

from .. import studio, wardrobe
from ..character import active_rig
from ..studio.costume import NO_ANALYSIS
from .base import Button, Tab, main_button, paragraph


def known_of(rig: Any) -> wardrobe.Known | None:
    """None for no rig, and for a damaged one, of which the Costume panel tells."""
    try:
        return wardrobe.known(rig) if rig else None
    except RigError:
        return None


class AnalyseStance(Button):
    """Try a few standing poses: sweep each joint through its range, and drop the rig in physics"""

    bl_idname, bl_label = "gaitwright.analyse_stance", "Analyse Stance"
    section, needs = "stance", ("rig",)

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.analyse_stance(rig)


class _AfterAnalysis(Button):
    needs = ("rig",)

    @classmethod
    def obstacle(cls, context: Any) -> str:
        known = known_of(active_rig(context))
        return super().obstacle(context) or ("" if known and known.stances else NO_ANALYSIS)


class UseStance(_AfterAnalysis):
    """Make this the pose that the rig stands in, and that its styles start from"""

    bl_idname, bl_label = "gaitwright.use_stance", "Use Stance"
    stance: StringProperty(options={"HIDDEN", "SKIP_SAVE"})

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.use_stance(rig, self.stance or None)


class OpenStancePage(_AfterAnalysis):
    """Show the poses, and every joint's range and plot, in your web browser"""

    bl_idname, bl_label = "gaitwright.open_stance_page", "Open Plots"

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.open_stance_page(rig)


class GAITWRIGHT_PT_stance(Tab):
    bl_label, bl_parent_id = "Stance", "GAITWRIGHT_PT_costume"

    def draw(self, context: Any) -> None:
        main_button(self.layout, AnalyseStance, "VIEWZOOM")
        if (known := known_of(active_rig(context))) and known.stances:
            self.draw_analysis(known.stances.analysis)

    def draw_analysis(self, analysis: StanceAnalysis) -> None:
        box, chosen = self.layout.box(), analysis.chosen
        paragraph(box, analysis.verdict, "CHECKMARK" if chosen.sound else "ERROR")
        if analysis.choice:
            box.operator(UseStance.bl_idname, icon="ARMATURE_DATA")
        column = box.column(align=True)
        for each in analysis.candidates:
            found = f"{1000 * each.least_margin:.0f} mm to spare"
            found = found if each.least_margin > 0 else "a sweep topples it"
            found = each.drop.outcome if not each.drop.passed else found
            row = column.row(align=True)
            icon = "RADIOBUT_ON" if each is analysis.own else "RADIOBUT_OFF"
            words = f"{each.name.capitalize()}: {'faulty pose' if each.faults else found}"
            row.label(text=words, icon=icon)
            if each is not analysis.own:
                row.operator(UseStance.bl_idname, text="", icon="IMPORT").stance = each.name
        box.operator(OpenStancePage.bl_idname, icon="URL")
        if blocked := [sweep for sweep in chosen.sweeps if any(sweep.blockers)]:
            column = box.column(align=True)
            column.scale_y = 0.8
            column.label(text="The shells allow only:")
        for sweep in blocked:
            column.label(text=f"{sweep.joint}  {span_in_degrees(sweep.angles)}")


CLASSES = (AnalyseStance, UseStance, OpenStancePage, GAITWRIGHT_PT_stance)
