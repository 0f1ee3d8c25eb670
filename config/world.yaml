# Every parameter of world_node, at its default. Written by `make parameters`.
/**:
  ros__parameters:
    # The frame of the objects: one that is fixed to the world, with z up.
    world_frame: "odom"

    # The robot's frame: x forward, y left and z up.
    base_frame: "base_link"

    # A name for each camera and 3D detector. Empty for one sensor whose topics have no prefix.
    sensors: [""]

    # Seconds for which a message waits for the transforms at its capture time, before it is dropped. Range: 0 to 1.
    transform_timeout: 0.2

    # The topic of the detector's messages. Empty for `detections`, or `NAME/detections` for a named sensor.
    detections_topic: ""

    # The topic of a camera's calibration. Empty for `camera_info`, or `NAME/camera_info` for a named sensor.
    camera_info_topic: ""

    # The topic of a camera's depth images. Empty for `depth`, or `NAME/depth` for a named sensor. Depth is required if
    # this is set, or once an image has come.
    depth_topic: ""

    # Whether the detector runs on the rectified image, and not on the raw one.
    rectified: false

    # Let the status stay OK when this sensor fails. Set it where other sensors cover its view.
    optional: false

    # What the detector's coordinates refer to. image: the image's pixels. stretch: the image resized to network_size.
    # letterbox: the image fitted into the middle of network_size. letterbox_top_left: fitted into its top left corner.
    # crop: the middle of the image, cut to the shape of network_size. normalized: 0 to 1 across the image. All but the
    # first need image_size or camera_info.
    box_space: "image"

    # Width and height of the detector's input in pixels, for stretch, letterbox and crop. Range: 0 to 100000.
    network_size: [0, 0]

    # Seconds added to each stamp. For a detector that stamps at publishing, minus its delay. Range: -86400 to 86400.
    stamp_offset: 0.0

    # The classes or groups to track, in any letter case. Empty for all. An entry such as 'not kite' leaves one out;
    # nothing else leaves out unknown and hazard, which may be anything.
    classes: [""]

    # Names for a detector's class numbers, from 0, or one built-in list: coco (80 classes, as YOLO counts), coco91 (as
    # torchvision counts) or voc.
    class_names: [""]

    # Labels that are tracked and published as one class. Each entry reads like 'vehicle: car, truck, bus'.
    class_groups: [""]

    # Seconds without a usable detector message after which the status is STALE. Range: 0.05 to 60.
    stale_timeout: 0.7

    # Empty for the default weights, which are for non-commercial use; commercial for the set that a product may ship;
    # or a folder written by `noougat train`.
    weights: ""

    # The frame in which the ground is level at ground_height: base for a robot that drives on it, world for one that
    # flies.
    ground: "base"

    # The ground's z in that frame, in metres. It is negative if the base frame is on an axle. Range: -10000 to 10000.
    ground_height: 0.0

    # Usual sizes of your own classes, each as NAME=LENGTHxWIDTHxHEIGHT in metres, or as NAME=CLASS for one that is like
    # a built-in class (such as 2=car). Other classes' sizes are learned from the scene.
    class_sizes: [""]

    # Seconds for which an object that no sensor sees stays in the results, coasting. Range: 0 to 10.
    coast_time: 1.0

    # Seconds for which such an object can still return under its id. It also limits coast_time. Range: 0.1 to 10.
    max_age: 3.0

    # Seconds past the moment of publishing to predict for, to cover the planner's own delay. Range: 0 to 1.
    lead: 0.0

    # Hertz at which the planner's outputs are published. 0 publishes after each detector message. Range: 0 to 500.
    forecast_rate: 0.0

    # Seconds that predicted paths, and so times to collision, reach past the moment of publishing plus lead. Range: 0.1
    # to 5.
    path_duration: 3.0

    # Seconds between a path's points. Range: 0.01 to 5.
    path_step: 0.25

    # The robot's outline in the base frame, in metres, as Nav2 writes it. Its convex hull is used.
    footprint: "[[0.5, 0.5], [-0.5, 0.5], [-0.5, -0.5], [0.5, -0.5]]"

    # Objects that are wholly more than this many metres above or below the base frame have no time to collision and are
    # not in `obstacle_cloud`. It grows by a fifth of the distance, to allow for slopes. Range: 0 to 10000.
    clearance: 3.0

    # What the outputs that have no status do while it is not OK. block: list a wall against each side of the footprint
    # that a failed sensor watches. silence: publish nothing, for a planner with a watchdog of its own.
    when_blind: "block"

    # Objects with a lower existence are left out of `obstacle_cloud` and Autoware's topics. Range: 0 to 1.
    obstacle_existence: 0.0

    # Seconds of each path that are in `obstacle_cloud`. Range: 0 to 5.
    cloud_horizon: 1.0

    # Metres that `obstacle_cloud` reaches along each axis of the base frame. Range: 0.5 to 1000.
    cloud_range: 10.0

    # Metres between its points. Range: 0.01 to 2.
    cloud_spacing: 0.1

    # The z of its points in the base frame. Nav2 heeds those between its own least and greatest height. Range: -100 to
    # 100.
    cloud_height: 0.25

    # Objects with a lower existence are doubtful. They are drawn faint, and left out of text rows and scores. Range: 0
    # to 1.
    min_existence: 0.5

    # Configure and activate at start-up. Turn it off under a lifecycle manager.
    autostart: true
