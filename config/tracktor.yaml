# Every parameter of tracktor_node, at its default. Written by `make parameters`.
/**:
  ros__parameters:
    # A name that `noougat fetch` has fetched, or a file of Faster R-CNN weights.
    detector: "fasterrcnn_mobilenet_v3_large_fpn"

    # Where the detector runs: cpu, cuda, cuda:N, or auto for CUDA where there is one.
    device: "auto"

    # Pixels to which the image's shorter side is scaled for the detector, or 0 for the weights' own. Range: 0 to 4096.
    input_size: 0

    # Most regions of an image that the head looks at. torchvision's 1000 may find more in a crowd, and is slower.
    # Range: 1 to 10000.
    max_proposals: 300

    # half runs the backbone in float16 on CUDA and in bfloat16 on a CPU, which is quicker only if the CPU has it.
    precision: "full"

    # What decides identities. alt: the learned association, with regressed boxes as extra detections. tracktor: a
    # regressed box keeps its track's identity, as in the paper.
    association: "alt"

    # How a box is moved before it is regressed, besides with the camera. forecast: by the learned forecaster, or at
    # constant velocity where catch_up cannot reach the new image. constant_velocity: as in the paper.
    motion_model: "forecast"

    # A regressed box must score more than this for its track to go on. Range: 0.1 to 1.
    regression_score: 0.5

    # Of two regressed boxes with a greater IoU, the weaker is dropped. Range: 0 to 1.
    regression_overlap: 0.6

    # With association tracktor: a detection must score more than this to start or revive a track. Range: 0.1 to 1.
    detection_score: 0.5

    # With association tracktor: a detection with a greater IoU with a regressed or stronger box is dropped. Range: 0 to
    # 1.
    detection_overlap: 0.3

    # With association tracktor: seconds, up to max_age, for which a lost track can be re-identified. 0 for never.
    # Range: 0 to 5.
    patience: 1.0

    # With association tracktor: greatest cosine distance from a lost track's appearance to a detection that revives it.
    # The default suits the colour descriptor. Range: 0 to 2.
    reid_distance: 0.1

    # With association tracktor: least IoU of a lost track and a detection that revives it. Range: 0 to 1.
    reid_overlap: 0.2

    # Where new objects are sought. own: the detector searches each image. outside: it refines and scores another
    # detector's boxes, and only images with such a message are tracked.
    proposals: "own"

    # Empty for the default weights, which are for non-commercial use; commercial for the set that a product may ship;
    # or a folder written by `noougat train`.
    weights: ""

    # What refines and predicts boxes: the learned predictor, or constant velocity as a baseline.
    forecaster: "learned"

    # Seconds for which a hidden object stays in the results, coasting, unless it left the image. Range: 0 to 3.
    coast_time: 0.7

    # Seconds for which a hidden object can still return under its id. It also limits coast_time. Range: 0.1 to 5.
    max_age: 4.0

    # Seconds for which the followed object is predicted and searched for once it is out of sight. Then it is lost.
    # Range: 0.1 to 60.
    follow_time: 10.0

    # A detection with this score or more (0 to 1) is listed as sure from its first frame. The network judges weaker
    # ones. Range: 0 to 1.
    confident_score: 0.85

    # How images give the camera's motion: by tracked corners, by Tracktor's slower ECC alignment, or not at all.
    camera_compensation: "corners"

    # How images give appearance: colour for the built-in descriptor, off, or a ReID model's ONNX file.
    appearance: "colour"

    # How forecasts use images that are newer than the detections. joint: PVT++'s motion and visual branches. visual:
    # the latter alone. motion: the former alone, with the camera's motion. off: not at all.
    catch_up: "joint"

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

    # Whether the detector sees the rectified image, such as `image_rect`.
    rectified: false

    # Seconds past the moment of publishing to predict for, to cover the planner's own delay. Range: 0 to 1.
    lead: 0.0

    # The times in `forecasts`, in seconds past the moment of publishing plus lead. Range: 0 to 2.
    forecast_horizons: [0.0, 0.1, 0.25, 0.5]

    # Hertz at which `predicted_detections`, `forecasts` and `target` are published. 0 publishes after each detector
    # message, and with use_images after each image that a slower detector leaves out. Range: 0 to 500.
    forecast_rate: 0.0

    # Seconds without a usable detector message after which the status is STALE. Range: 0.05 to 60.
    stale_timeout: 0.7

    # Frames that are tracked together. Results wait for their window and are more accurate; 1 is online tracking.
    # Range: 1 to 2147483647.
    window: 1

    # Longest gap in a track, in seconds, that a window fills with boxes. Range: 0 to 5.
    max_fill: 2.0

    # Objects with a lower existence are doubtful. They are drawn thin, and left out of text rows and scores. The topics
    # always list them. Range: 0 to 1.
    min_existence: 0.5

    # raw reads `image`, and compressed reads `image/compressed`.
    image_transport: "raw"

    # Configure and activate at start-up. Turn it off under a lifecycle manager.
    autostart: true
