# Every parameter of propagation_node, at its default. Written by `make parameters`.
/**:
  ros__parameters:
    # A model on the Hugging Face Hub, or a folder with its config.json and safetensors: facebook/dinov2-small for
    # quality, timm/resnet18.a1_in1k for speed.
    backbone: "timm/resnet18.a1_in1k"

    # The block or stage, from 1, that gives the features. 0 chooses for masks and keypoints. Range: 0 to 64.
    layer: 0

    # cpu, cuda or cuda:N. auto takes a GPU if there is one.
    device: "auto"

    # The backbone's numbers. auto is bfloat16 where the processor has instructions for it.
    precision: "auto"

    # What the backbone sees: a crop that follows each object, or the whole frame.
    region: "object"

    # The region's resolution: it gets about this number squared of cells. Range: 8 to 96.
    cells: 28

    # Room on each side of an object in its crop, as a share of its mean side. Range: 0.05 to 2.
    margin: 0.2

    # Reference cells from which a cell takes its labels. Range: 1 to 100.
    k: 20

    # Half the side of the window in which they are sought, in cells. Range: 1 to 200.
    radius: 8

    # Preceding frames that serve as references, beside the first. Range: 0 to 50.
    context: 20

    # How the k similarities become weights: a softmax, or simple division by their sum.
    normalisation: "softmax"

    # Of the softmax. Lower trusts the best match more. Range: 0.001 to 10.
    temperature: 0.044

    # How strongly a mask fades where it looks like the first frame's background. 0 is plain propagation. Range: 0 to 1.
    anchor: 0.5

    # Fit masks to the image's edges and colours.
    refine: true

    # raw reads `image`, and compressed reads `image/compressed`.
    image_transport: "raw"

    # Megabytes of recent images that are kept for seeds to refer to. Range: 0 to 16384.
    image_memory: 256

    # Seconds after its track has left `tracks` at which an object is forgotten. Range: 0 to 1000000.
    track_timeout: 5.0

    # Objects with a lower existence are doubtful. Their tracks neither seed nor guide a label. Range: 0 to 1.
    min_existence: 0.5

    # Threads for the backbone on a CPU. 0 is one for each core. Range: 0 to 256.
    threads: 0

    # Configure and activate at start-up. Turn it off under a lifecycle manager.
    autostart: true
