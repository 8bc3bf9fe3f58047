"""Message types, and the conversion of ROS 1 messages to ROS 2."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from typing import Any

from rosbags.convert.converter import STATIC_MSGTYPE_RENAMES, is_same_wireformat, migrate_bytes
from rosbags.interfaces import Connection, MessageDefinition, MessageDefinitionFormat
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from depth_sr_ros.errors import InputError

Serialised = bytes | memoryview


@cache
def standard_types() -> Typestore:
    """Humble's types: bags without definitions are that old, and camera messages have not changed since."""
    return get_typestore(Stores.ROS2_HUMBLE)


def describe(msgtype: str, store: Typestore) -> tuple[MessageDefinition, str]:
    """The type's definition and hash, as a ROS 2 bag stores them."""
    text, _ = store.generate_msgdef(msgtype, ros_version=2)
    return MessageDefinition(MessageDefinitionFormat.MSG, text), store.hash_rihs01(msgtype)


def deserialise(data: Serialised, msgtype: str) -> Any:
    """The message of a standard type in `data`. Its arrays are read-only views of `data`."""
    try:
        return standard_types().deserialize_cdr(memoryview(data), msgtype)
    except (SerdeError, IndexError) as error:
        raise InputError(f"damaged {msgtype} message") from error


def serialise(message: Any) -> memoryview:
    return standard_types().serialize_cdr(message, message.__msgtype__)


class Ros1Converter:
    """Gives standard types their ROS 2 layout, and carries a robot's own types over field for field."""

    def __init__(self) -> None:
        self.store = get_typestore(Stores.ROS2_HUMBLE)

    def __call__(self, connection: Connection) -> tuple[str, Callable[[Serialised], Serialised]]:
        """The connection's ROS 2 type, and the function that converts its messages."""
        old_type = connection.msgtype
        new_type = STATIC_MSGTYPE_RENAMES.get(old_type, old_type)
        old_store = get_typestore(Stores.EMPTY)
        old_store.register(get_types_from_msg(connection.msgdef.data, old_type))
        old_store.get_msgdef(old_type)  # raises now, not at the first message, if it names an unknown type
        if new_type not in self.store.fielddefs:
            known = self.store.fielddefs
            self.store.register(
                {name: body for name, body in old_store.fielddefs.items() if name not in known}
            )
        if is_same_wireformat(old_store, self.store, old_type, new_type):
            return new_type, partial(self.store.ros1_to_cdr, typename=new_type)
        stores = old_store, self.store
        return new_type, partial(migrate_bytes, *stores, old_type, new_type, {}, src_is2=False, dst_is2=True)
