# Every setting at its default. `make reference` writes this file.
/**:
  ros__parameters:
    # A model folder. Empty is the shipped prior; 'fusion' adds its network.
    model: ""
    # The ONNX Runtime execution provider, such as cuda or CUDAExecutionProvider.
    provider: "cpu"
    # Takes a driver's topics: realsense, orbbec, astra, azure_kinect, oak or zed.
    camera.preset: ""
    # Depth as an Image, CompressedImage or PointCloud2. Empty is depth/image.
    camera.depth_topic: ""
    # Empty is camera_info beside the depth topic.
    camera.depth_info_topic: ""
    # Empty is color/image; 'none' ignores colour.
    camera.color_topic: ""
    # Empty is camera_info beside the colour topic.
    camera.color_info_topic: ""
    # A ROS calibration file, used in place of the depth camera's info.
    camera.calibration_file: ""
    # One step of 16-bit depth, in metres. Range: 5e-05 to 0.01.
    camera.depth_unit_m: 0.001
    # 'x y z qx qy qz qw': takes depth-frame points into the colour frame, in place of TF.
    camera.depth_to_color: ""
    # Ignore pigs left of this share of the image. Range: 0 to 1.
    region.left: 0.0
    # Ignore pigs above this share of the image. Range: 0 to 1.
    region.top: 0.0
    # Ignore pigs right of this share of the image. Range: 0 to 1.
    region.right: 1.0
    # Ignore pigs below this share of the image. Range: 0 to 1.
    region.bottom: 1.0
    # A frame is blurred below this share of the recent median Laplacian variance. Range: 0 to 1.
    quality.min_sharpness: 0.5
    # A frame is a repeat above this SSIM with the last new frame. Range: 0 to 1.
    quality.max_similarity: 0.98
    # A frame is withheld when more of its changed region than this has no depth. Range: 0 to 1.
    quality.max_hole_share: 0.85
    # From the lens to the surface that the pigs stand on; 0 finds it in the data. Range: 0 to 5.
    floor.camera_height_m: 0.0
    # With a given height: how far right of the optical axis straight down lies. Range: -35 to 35.
    floor.tilt_right_deg: 0.0
    # With a given height: how far below the optical axis straight down lies. Range: -35 to 35.
    floor.tilt_down_deg: 0.0
    # Starts every passage id. Empty takes the ROS namespace, or else 'aisle'.
    passage.aisle: ""
    # How many of a passage's frames are measured. Range: 1 to 16.
    passage.frames: 5
    # A pig is too bent to weigh below this posture score. Range: 0 to 100.
    passage.min_posture_score: 66.0
    # A frame is refused when more of the trunk than this is hidden or has no depth. Range: 0 to
    # 0.5.
    passage.max_unseen_share: 0.15
    # How long a pig may vanish mid-view and keep its passage. Range: 0.3 to 30.
    passage.lost_after_s: 1.5
    # The spatial sigma of the edge-preserving filter. Range: 0.001 to 0.1.
    cloud.smoothing_m: 0.02
    # The range sigma of the edge-preserving filter. Range: 0.001 to 0.2.
    cloud.edge_m: 0.02
    # The statistical filter's k. Range: 3 to 100.
    cloud.neighbours: 30
    # The statistical filter's sigma. Range: 0.5 to 10.
    cloud.outlier_sigma: 2.0
    # DBSCAN's minimum of points. Range: 3 to 30.
    cloud.cluster_points: 10
    # The side of a sampling voxel. Range: 0.002 to 0.03.
    cloud.voxel_m: 0.015
    # The herd database. Empty is ~/.local/share/pig_weight/herd.db.
    herd.db: ""
    # The pen whose pigs walk through this aisle. Empty takes the aisle's name.
    herd.pen: ""
    # Where days begin, such as Europe/Berlin. Empty is this machine's.
    herd.timezone: ""
    # A tag read this near to a passage's stamp can belong to it. Range: 0.1 to 60.
    herd.tag_window_s: 2.0
    # A scale reading this near to a passage's stamp can belong to it. Range: 0.1 to 120.
    herd.scale_window_s: 5.0
    # The shipping window's lowest live weight. Range: 5 to 400.
    herd.ship_min_kg: 118.0
    # The shipping window's highest live weight. Range: 5 to 400.
    herd.ship_max_kg: 136.0
    # The shipping list looks this many days ahead. Range: 0 to 60.
    herd.ship_within_days: 7
    # An animal is missing after this many of its pen's weighing days without it. Range: 1 to 30.
    herd.unseen_days: 2
    # The calibration has drifted when camera and scale differ by this share. Range: 0.005 to 0.5.
    herd.drift_share: 0.03
    # The farm's table of feed by weight. Empty takes the built-in equation.
    herd.feed_table: ""
    # The feed's metabolisable energy, for the built-in equation. Range: 8 to 20.
    herd.feed_mj_per_kg: 13.8
    # The broker for weights and alerts. Empty is none.
    mqtt.host: ""
    # The broker's port. Range: 1 to 65535.
    mqtt.port: 1883
    # Topics are PREFIX/AISLE/weights, alerts and status.
    mqtt.prefix: "pig_weight"
    # Its password comes from the variable PIG_WEIGHT_MQTT_PASSWORD.
    mqtt.username: ""
    # Encrypt, and check the broker's certificate.
    mqtt.tls: false
    # The device of a tag_reader or scale_reader, such as /dev/ttyUSB0.
    serial.port: ""
    # The device's speed. Range: 300 to 230400.
    serial.baud: 9600
    # Data bits, parity and stop bits: 8N1, 8E1, 8O1, 7E1 or 7O1.
    serial.framing: "8N1"
    # A scale's weight counts once it has held within 2% for this long. Range: 0.2 to 30.
    serial.steady_s: 1.0
    # A scale is empty below this weight. Range: 0.5 to 100.
    serial.min_kg: 5.0
    # How many frames may wait for a node before it drops one. Range: 1 to 300.
    node.queue_frames: 60
    # False leaves the lifecycle to a manager.
    node.autostart: true
    # The stream has ended after this long without depth. Later nodes wait longer. Range: 0.2 to
    # 600.
    node.silence_s: 2.0
