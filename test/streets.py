"""A short drive around a bend past a parked car, as a scene folder and as KITTI's own files."""

import numpy as np
from scipy.spatial.transform import Rotation

FRAMES, RATE, SPEED, TURN = 20, 10, 5.0, 0.1
SIZE, MATRIX = (1242, 375), np.array([[721.5377, 0, 609.5], [0, 721.5377, 172.8], [0, 0, 1]])
CAR = np.array([24.0, 12.0, 0.75, 4.2, 1.8, 1.5, 0.4])
OPTICAL = np.array([[0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 1.65], [0, 0, 0, 1]])


def pose(frame):
    yaw, matrix = 0.3 + TURN * frame / RATE, np.eye(4)
    matrix[:3, :3] = Rotation.from_euler("z", yaw).as_matrix()
    matrix[:2, 3] = SPEED / TURN * np.array([np.sin(yaw) - np.sin(0.3), np.cos(0.3) - np.cos(yaw)])
    return matrix


def car_in_base(frame):
    centre = np.linalg.solve(pose(frame), [*CAR[:3], 1])[:3]
    return np.array([*centre, *CAR[3:6], CAR[6] - 0.3 - TURN * frame / RATE])


def car_in_image(frame):
    """Its box, and the depth of its nearest corner."""
    car, signs = car_in_base(frame), np.array(np.meshgrid(*[[-0.5, 0.5]] * 3)).reshape(3, -1).T
    corners = (Rotation.from_euler("z", car[6]).apply(signs * car[3:6]) + car[:3] - OPTICAL[:3, 3]) @ OPTICAL[:3, :3]
    pixels = (corners @ MATRIX.T)[:, :2] / corners[:, 2:]
    return [*pixels.min(axis=0), *pixels.max(axis=0)], corners[:, 2].min()


def placement(matrix):
    return [*matrix[:3, 3], *Rotation.from_matrix(matrix[:3, :3]).as_quat()]


def write(path, header, rows, mark=","):
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = [*filter(None, [header]), *(mark.join(map(str, row)) for row in rows)]
    path.write_text("\n".join(lines) + "\n")


def write_scene(folder, cameras=("front",), frames=FRAMES):
    """Every camera has the same view."""
    each, place, solid = range(frames), "x,y,z,qx,qy,qz,qw", "x,y,z,length,width,height,yaw"
    write(folder / "poses.csv", f"frame,stamp,{place}", ([i, i / RATE, *placement(pose(i))] for i in each))
    lens = [*SIZE, *MATRIX[[0, 1, 0, 1], [0, 1, 2, 2]], *placement(OPTICAL)]
    write(folder / "cameras.csv", f"name,width,height,fx,fy,cx,cy,{place}", ([name, *lens] for name in cameras))
    write(folder / "gyro.csv", "frame,wx,wy,wz", ([i, 0, 0, TURN] for i in each))
    write(folder / "gt.csv", f"frame,id,class,{solid},scored", ([i, 7, "car", *CAR, int(i > 0)] for i in each))
    write(folder / "ignore.csv", "frame,x1,y1,x2,y2", [[1, 0, 0, 50, 60]])
    seen = (
        [i, name, "car", *car_in_image(i)[0], 0.9, car_in_image(i)[1] if i else ""] for i in each for name in cameras
    )
    write(folder / "boxes2d/yolo.csv", "frame,camera,class,x1,y1,x2,y2,score,depth", seen)
    for name in ("pillars", "voxels"):
        write(
            folder / f"boxes3d/{name}.csv",
            f"frame,class,{solid},score",
            ([i, "car", *car_in_base(i), 0.9] for i in each),
        )
    return folder


def write_kitti(folder):
    """The IMU sits behind and to the left of the camera, askew. The world's origin is its first place."""
    imu, rectify, lidar = np.eye(4), np.eye(4), np.eye(4)
    imu[:3] = np.column_stack([Rotation.from_euler("xyz", [0.02, -0.03, 0.05]).as_matrix(), [-1.1, 0.3, 0.9]])
    rectify[:3, :3], lidar[:3, 3] = Rotation.from_euler("z", 0.01).as_matrix(), [-0.3, 0, 1.7]
    matrices = {
        "P2:": MATRIX @ np.column_stack([np.eye(3), [0.06, 0, 0]]),
        "R_rect": rectify[:3, :3],
        "Tr_velo_cam": np.linalg.solve(OPTICAL @ rectify, lidar)[:3],
        "Tr_imu_velo": np.linalg.solve(lidar, imu)[:3],
    }
    write(folder / "calib/0000.txt", "", ([key, *matrix.ravel()] for key, matrix in matrices.items()), " ")
    readings, labels = [], []
    for frame in range(FRAMES):
        placed, (x, y, z, length, width, height, yaw) = pose(frame) @ imu, car_in_base(frame)
        north, east = np.degrees(placed[1::-1, 3] / 6378137)
        angles, rates = Rotation.from_matrix(placed[:3, :3]).as_euler("xyz"), TURN * imu[2, :3]
        place = [49 + north, 8 + east / np.cos(np.radians(49)), 110 + placed[2, 3]]
        readings.append([*place, *angles, *[0] * 11, *rates, *[0] * 10])
        solid = [height, width, length, -y, 1.65 - z + height / 2, x, -yaw - np.pi / 2]
        labels.append([frame, 7, "Car", int(frame == 0), 0, 0, *car_in_image(frame)[0], *solid])
    write(folder / "oxts/0000.txt", "", readings, " ")
    write(folder / "det_02/0000.txt", "", ([row[0], -1, *row[2:], 0.9] for row in labels), " ")
    labels.append([3, -1, "DontCare", -1, -1, -10, 0, 0, 50, 60, -1000, -1000, -1000, -10, -1, -1, -1])
    write(folder / "label_02/0000.txt", "", labels, " ")
    return folder / "det_02/0000.txt", (pose(0) @ imu)[:3, 3]
