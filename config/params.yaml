# Every parameter at its default. Copy this, and pass the copy as params_file:=FILE.
/**:
  ros__parameters:

    # ---- every node
    # Where networks run: auto (CUDA if present), cpu, cuda or cuda:N.
    device: auto
    # CPU threads to compute on; 0 is the libraries' default. Values: a whole number from 0 to 1024.
    threads: 0
    # Overrules the input's is_bigendian flag. Values: auto, little or big.
    byte_order: auto
    # Read camera images from the subtopic of this name, such as IMAGE/compressedDepth. If you give that
    # subtopic as the image topic, leave this at raw. Values: raw, compressed, compressedDepth or zstd.
    image_transport: raw
    # auto is reliable while every publisher offers it, and best-effort otherwise. Values: auto, reliable
    # or best_effort.
    input_reliability: auto
    # Diagnostics go stale after this long without input. Values: a number from 0.1 to 3600 s.
    stale_after: 2.0

    # ---- depth_sr_node
    # The full cloud takes every nth output pixel along each axis. Values: a whole number from 1 to 64.
    cloud_stride: 1
    # Nearer depth is left out of both clouds. Values: a number from 0 to 10000 m.
    min_range: 0.0
    # Farther depth is left out of both clouds; 0 is no limit. Values: a number from 0 to 10000 m.
    max_range: 0.0
    # Where the camera reports too far (+Inf), the obstacle cloud gets a point at max_range, so that a
    # costmap can clear along its ray. Keep the costmap's marking range below max_range. Values: true or
    # false.
    clear_too_far: false
    # Enlargement; auto is the largest that keeps the output within 1,000,000 pixels. Values: auto, 1, 2
    # or 4.
    scale: auto
    # Average frames along the camera's motion, which is tracked from depth alone. Values: true or false.
    temporal: true
    # Of upsampled/image: the input's, or 32FC1. Whole millimetres bring terraces back at close range.
    # Values: same or 32FC1.
    output_encoding: same
    # The depth model: sensor, clean, paper or a model file.
    model: sensor
    # Preset for a driver's topic, geometry and unit. Values: none, realsense, azure_kinect, orbbec,
    # openni2, pmd, ifm, depthai, zed, gazebo, blaze, safevisionary2 or maixsense.
    camera: none
    # One count of 16-bit depth. auto reads the unit that a recording states, else the preset's, else
    # millimetres, and writes millimetres. A number holds for the output too, unless there is an offset.
    # Values: auto or a number from 1e-06 to 1 m.
    depth_unit: auto
    # Added to every reading of 16-bit depth. auto is the preset's, or else 0. Values: auto or a number
    # from -100 to 100 m.
    depth_offset: auto
    # What 1.0 means in float depth: 0.001 for millimetres. auto is metres, and refuses a frame whose
    # median is over 150. Float output is always in metres. Values: auto or a number from 1e-06 to 1 m.
    float_unit: auto
    # How pixels become points. rectified: the image has no lens distortion, and holds depth along the
    # optical axis. distorted: it holds the same depth, but still has the distortion that CameraInfo
    # describes. radial: it has that distortion, and holds the distance from the camera to each point.
    # auto takes the preset's. With no preset it takes distorted if CameraInfo has distortion, unless that
    # is a stereo camera's or the topic's name has the word rect; otherwise rectified. Values: auto,
    # rectified, distorted or radial.
    geometry: auto
    # Four numbers in the input's pixels, FX FY CX CY, for an undistorted camera whose CameraInfo is
    # missing or wrong. They take its place.
    intrinsics: ''
    # Use the CameraInfo even if it seems to belong to another resolution or camera, as for an image that
    # was cropped far off its centre. Values: true or false.
    trust_camera_info: false

    # ---- stereo_confidence_node
    # Read the stereo pair and match it here, so no cost volume crosses DDS. Values: true or false.
    matcher: false
    # fused, a measure such as pkr or pkr+, external+ (refines external_confidence) or a file.
    measure: fused
    # A model file for the measure, in place of the shipped one.
    confidence_model: ''
    # The error in pixels up to which a disparity is right. Values: 1 or 3.
    tolerance: 3
    # disparity_filtered and depth keep pixels of at least this confidence. Only fused has auto, which
    # asks less of thin things in front. Values: auto or a number from 0 to 1.
    threshold: auto
    # The disparity of cost_volume's channel 0; auto is the disparity message's min_disparity. Values:
    # auto or a number from -1024 to 1024 px.
    volume_min_disparity: auto
    # How external_confidence is read. Values: higher_is_better or lower_is_better.
    external_polarity: higher_is_better

    # ---- stereo_matcher_node
    # The stereo matcher. Values: sgm, ad-census or mc-cnn.
    method: sgm
    # How many disparities the matcher searches. Values: a whole number from 2 to 1024.
    disparities: 128
    # The first disparity that the matcher searches. Values: a whole number from -1024 to 1024 px.
    min_disparity: 0
    # A model file for mc-cnn, in place of the shipped one.
    matcher_model: ''
    # Inputs whose stamps differ by no more than this make one frame. auto is a tenth of the frame period,
    # and at most 5 ms. Half the period or more is never allowed. Values: auto or a number from 0 to 1 s.
    sync_tolerance: auto
    # How many messages of each input may wait for their partners. Replay keeps more. Values: a whole
    # number from 1 to 1000.
    queue_size: 10
