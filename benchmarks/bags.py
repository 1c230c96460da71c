"""Writes ROS bags, for benchmarks and tests. A message is its topic, time, type and fields."""

from pathlib import Path

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from scipy.spatial.transform import Rotation

EPOCH = 1_700_000_000


def write_bag(path: Path, messages, compressed: bool = False) -> Path:
    """ROS 1 for a name that ends in `.bag`, and else a ROS 2 folder: of MCAP if it ends in `mcap`."""
    ros1 = path.suffix == ".bag"
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
    if ros1:
        store.register(
            get_types_from_msg("geometry_msgs/TransformStamped[] transforms", "tf2_msgs/msg/TFMessage")
        )
        writer = rosbag1.Writer(path)
        if compressed:
            writer.set_compression(writer.CompressionFormat.LZ4)
    else:
        plugin = rosbag2.StoragePlugin.MCAP if path.name.endswith("mcap") else rosbag2.StoragePlugin.SQLITE3
        writer = rosbag2.Writer(path, version=9, storage_plugin=plugin)
        if compressed:
            writer.set_compression(rosbag2.CompressionMode.FILE, rosbag2.CompressionFormat.ZSTD)
    connections, serialize = {}, store.serialize_ros1 if ros1 else store.serialize_cdr
    with writer:
        for topic, time, kind, fields in messages:
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=store)
            if fields is not None:
                raw = serialize(_built(store, kind, fields), kind)
                writer.write(connections[topic], EPOCH * 10**9 + round(time * 1e9), raw)
    return path


def _built(store, kind: str, fields: dict):
    """What `fields` leave out is zero or empty."""
    values = {}
    for name, (node, detail) in store.fielddefs[kind][1]:
        given = fields.get(name.lower())
        if node == Nodetype.NAME:
            values[name] = _built(store, detail, given or {})
        elif node == Nodetype.BASE:
            values[name] = given or ("" if detail[0] == "string" else 0)
        elif detail[0][0] == Nodetype.NAME:
            values[name] = [_built(store, detail[0][1], item) for item in given]
        else:
            values[name] = np.ravel(np.zeros(detail[1]) if given is None else given).astype(detail[0][1][0])
    return store.types[kind](**values)


def header(time: float, frame: str) -> dict:
    sec, nanosec = divmod(EPOCH * 10**9 + round(time * 1e9), 10**9)
    return {"stamp": {"sec": sec, "nanosec": nanosec}, "frame_id": frame}


def image(topic, time, pixels, encoding, frame="camera_optical", **more):
    data = np.frombuffer(pixels.tobytes(), np.uint8)
    fields = {"header": header(time, frame), "height": len(pixels), "width": pixels.shape[1], "data": data}
    return (
        topic,
        time,
        "sensor_msgs/msg/Image",
        fields | {"encoding": encoding, "step": pixels[0].nbytes} | more,
    )


def compressed_image(topic, time, content, format, frame="camera_optical"):
    fields = {"header": header(time, frame), "format": format, "data": np.frombuffer(content, np.uint8)}
    return topic, time, "sensor_msgs/msg/CompressedImage", fields


def camera_info(topic, camera, frame="camera_optical", **more):
    fields = {"header": header(0, frame), "width": camera.width, "height": camera.height, "k": camera.matrix}
    fields |= {"d": camera.distortion, "distortion_model": "equidistant" if camera.fisheye else "plumb_bob"}
    return topic, 0, "sensor_msgs/msg/CameraInfo", fields | more


def transform(topic, time, parent, child, T):
    turn = dict(zip("xyzw", Rotation.from_matrix(T[:3, :3]).as_quat(), strict=True))
    pose = {"translation": dict(zip("xyz", T[:3, 3], strict=True)), "rotation": turn}
    link = {"header": header(time, parent), "child_frame_id": child, "transform": pose}
    return topic, time, "tf2_msgs/msg/TFMessage", {"transforms": [link]}


def rgbd_messages(frame, length: int):
    """The frame again and again at 30 a second, from a camera that slides along x at 1 m/s."""
    millimetres = np.rint(1000 * np.nan_to_num(frame.depth)).astype(np.uint16)
    yield camera_info("/camera/color/camera_info", frame.camera)
    for time in np.arange(length) / 30:
        yield transform("/tf", time, "map", "camera_optical", np.eye(4) + time * np.eye(4, k=3))
        yield image("/camera/color/image_raw", time, frame.rgb, "rgb8")
        yield image("/camera/depth/image_raw", time + 0.005, millimetres, "16UC1")
