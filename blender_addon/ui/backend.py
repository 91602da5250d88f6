"""The preferences, which say where the backend is, and the panel that shows while it is amiss."""
# mypy: disable-error-code="valid-type"

from typing import Any

import bpy
from bpy.props import EnumProperty, IntProperty, StringProperty

from gaitwright.core.keys import own_keys
from gaitwright.core.messages import DEFAULT_PORT
from gaitwright.core.remote import is_this_computer
from gaitwright.core.requests.about import About

from .. import link, setting_up, studio, tasks, training
from .base import Button, Tab, paragraph


def _busy() -> bool:
    return bool(setting_up.latest and setting_up.latest.running)


class SetUp(Button):
    """Download the backend's libraries into a folder of its own. Blender stays usable meanwhile"""

    bl_idname, bl_label = "gaitwright.set_up_backend", "Set Up Backend"

    @classmethod
    def obstacle(cls, context: Any) -> str:
        return link.offline_reason()

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.set_up_backend(link.preferences().torch.lower())


class CancelSetUp(Button):
    """Stop. The backend from before, if there is one, stays as it was"""

    bl_idname, bl_label = "gaitwright.cancel_set_up", "Cancel"

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        if setting_up.latest:
            setting_up.latest.abandon()


class CheckBackend(Button):
    """Start or reach the backend, and ask for its version"""

    bl_idname, bl_label = "gaitwright.check_backend", "Test Connection"

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.check_backend()


class RestartBackend(Button):
    """End the running backend and start it again. A training in it stops, and keeps its best"""

    bl_idname, bl_label = "gaitwright.restart_backend", "Restart Backend"

    @classmethod
    def obstacle(cls, context: Any) -> str:
        return (
            "Wait for the training to end, or stop it." if tasks.running(training.SECTION) else ""
        )

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.restart_backend()


class CopyKey(Button):
    """Copy this computer's public key, to add as a line to the backend's keys/allowed.txt"""

    bl_idname, bl_label = "gaitwright.copy_key", "Copy My Key"

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        key = context.window_manager.clipboard = own_keys("client").public.decode()
        self.report({"INFO"}, f"Copied {key}")


class PasteConnection(Button):
    """Pair with the connection string that you have copied"""

    bl_idname, bl_label = "gaitwright.paste_connection", "Paste and Pair"

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.pair_backend(context.window_manager.clipboard)


def _pair(_: Any, text: str) -> None:
    """The field keeps nothing, so the string is never saved."""
    if text.strip() and not _busy():
        copied = bpy.context.window_manager.clipboard
        # A password's field cuts what is pasted to 127 letters.
        studio.pair_backend(copied if copied.startswith(text) else text)


def _unpair(chosen: Any, _: Any) -> None:
    chosen.paired = ""


def _draw_remote(layout: Any, chosen: Any) -> None:
    if chosen.paired:
        layout.label(text=chosen.paired, icon="LINKED")
    else:
        paragraph(layout, "Paste the line that `gaitwright invite` prints on the other computer.")
    split = layout.split(factor=0.75, align=True)
    split.prop(chosen, "connection", text="", placeholder="Connection string")
    split.operator(PasteConnection.bl_idname, icon="PASTEDOWN")
    if not is_this_computer(chosen.address) and link.offline_reason():
        _draw_offline(layout)
    header, body = layout.panel("gaitwright_by_hand", default_closed=True)
    header.label(text="Details")
    if body:
        body.use_property_split = True
        for name in ("address", "remote_port" if chosen.remote_port else "port", "server_key"):
            body.prop(chosen, name)
        body.operator(CopyKey.bl_idname)


def _draw_offline(layout: Any) -> None:
    if bpy.app.online_access_override:
        paragraph(layout, link.offline_reason(), "ERROR")
    else:
        layout.prop(bpy.context.preferences.system, "use_online_access")


def _draw_state(layout: Any) -> str:
    """The progress, or what is wrong and its cure. Gives that cure."""
    task = setting_up.latest
    if task and task.running:
        row = layout.row(align=True)
        row.progress(factor=task.status.fraction, text=task.status.text)
        row.operator(CancelSetUp.bl_idname, text="", icon="X")
        return "wait"
    words, cure = setting_up.trouble()
    if words:
        paragraph(layout, words, "INFO")
    if cure in ("set up", "update") and not bpy.app.online_access:
        _draw_offline(layout)
    if cure:
        row = layout.row()
        row.scale_y = 1.4
        if cure == "restart":
            row.operator(RestartBackend.bl_idname, icon="FILE_REFRESH")
        else:
            text = "Update Backend" if cure == "update" else SetUp.bl_label
            row.operator(SetUp.bl_idname, text=text, icon="IMPORT")
    if task and task.error:
        paragraph(layout.box(), task.error, "ERROR")
    return cure


class Preferences(bpy.types.AddonPreferences):
    bl_idname = __package__.rpartition(".")[0]

    place: EnumProperty(
        name="Backend",
        items=[
            ("LOCAL", "This Computer", "The add-on starts the backend when it needs it"),
            ("REMOTE", "Another Computer", "Use a backend that runs elsewhere"),
        ],
        update=lambda _chosen, _context: link.forget_about(),
    )
    torch: EnumProperty(
        name="Build",
        description="Which build of PyTorch the set-up installs",
        items=[
            ("AUTO", "Automatic", "CUDA if there is an NVIDIA card with a recent driver"),
            ("CPU", "Processor", "The small one, which needs 3 GB of free space"),
            ("CUDA", "CUDA", "For NVIDIA cards. It needs 10 GB of free space"),
        ],
    )
    command: StringProperty(
        name="Backend Command",
        description="The gaitwright program of a backend that you have installed yourself. "
        "If empty, it is the add-on's own, else the one on PATH, else the registered one",
        subtype="FILE_PATH",
    )
    # As a password, so that Blender does not repeat it in its log.
    connection: StringProperty(
        name="Connection String",
        description="What `gaitwright invite` prints on the other computer. It works once",
        subtype="PASSWORD",
        options={"SKIP_SAVE"},
        get=lambda _: "",
        set=_pair,
    )
    paired: StringProperty(options={"HIDDEN"})
    address: StringProperty(name="Address", description="The other computer's name or IPv4 address")
    remote_port: IntProperty(
        name="Port", description="Where the other computer's backend listens", min=0, max=65535
    )
    server_key: StringProperty(
        name="Backend's Key",
        description="The line in keys/server.public on the other computer",
        update=_unpair,
    )
    port: IntProperty(
        name="Port",
        description="Where the backend listens",
        default=DEFAULT_PORT,
        min=1024,
        max=65535,
    )

    def draw(self, _: Any) -> None:
        layout, remote = self.layout, link.is_remote()
        layout.row().prop(self, "place", expand=True)
        if remote:
            _draw_remote(layout, self)
        else:
            fields = layout.column()
            fields.use_property_split = True
            for name in ("torch", "command", "port"):
                fields.prop(self, name)
        if own := setting_up.own_backend():
            layout.label(text=f"Set up with PyTorch {own.torch}", icon="CHECKMARK")
        if _draw_state(layout):
            return
        row = layout.row()
        if not remote:
            row.operator(SetUp.bl_idname)
        elif not link.can_play_here():
            row.operator(SetUp.bl_idname, text="Set Up Backend to Play Takes Here")
        row.operator(CheckBackend.bl_idname)
        if link.about and setting_up.latest and isinstance(setting_up.latest.result, About):
            version = link.about.version.partition(".post")[0]
            layout.label(text=f"Gaitwright {version} answers", icon="CHECKMARK")


class GAITWRIGHT_PT_backend(Tab):
    bl_label = "Backend"
    bl_options = {"HIDE_HEADER"}  # noqa: RUF012  Blender keeps such a panel at the top

    @classmethod
    def poll(cls, context: Any) -> bool:
        return _busy() or bool(studio.backend_trouble())

    def draw(self, context: Any) -> None:
        if _draw_state(self.layout) != "wait":
            show = self.layout.operator("preferences.addon_show", text="Use Another Backend...")
            show.module = Preferences.bl_idname


def unregister() -> None:
    if setting_up.latest:
        setting_up.latest.abandon()
    setting_up.latest = None


CLASSES = (
    SetUp,
    CancelSetUp,
    CheckBackend,
    RestartBackend,
    CopyKey,
    PasteConnection,
    Preferences,
    GAITWRIGHT_PT_backend,
)
