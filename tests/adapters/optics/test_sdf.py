"""The cameras and lidars of an SDF file, which no scene names."""

import numpy as np
import pytest

WORLD = """<sdf version="1.9"><world name="yard">
  <model name="wall"><static>true</static><pose>0 5.5 0 0 0 0</pose>
    <link name="slab"><visual name="face"><geometry><box><size>40 1 40</size></box></geometry>
      <material><diffuse>0 1 0 1</diffuse></material></visual></link></model>
  <model name="post"><static>true</static><pose>0 0 1 0 0 1.5707963268</pose>
    <link name="head"><pose>1 0 0 0 0 0</pose>
      <sensor name="eye" type="camera"><pose>0.5 0 0 0 0 0</pose><update_rate>20</update_rate>
        <camera><horizontal_fov>0.8</horizontal_fov>
          <image><width>40</width><height>30</height></image></camera></sensor>
      <sensor name="fan" type="gpu_lidar"><update_rate>10</update_rate>
        <lidar><range><min>0.1</min><max>30</max></range><scan>
          <horizontal><samples>11</samples>
            <min_angle>-0.2</min_angle><max_angle>0.8</max_angle></horizontal>
          <vertical><samples>3</samples>
            <min_angle>-0.1</min_angle><max_angle>0.3</max_angle></vertical>
        </scan></lidar></sensor></link></model>
</world></sdf>"""


@pytest.fixture
def yard(yoke):
    yoke.start(yoke.write("yard.sdf", WORLD), "--mode", "lockstep")
    yoke.until(lambda state: any(p["address"] == "" for p in state["participants"]))


@pytest.mark.usefixtures("yard")
def test_a_camera_of_the_file_sees_from_its_pose(subscriber):
    client = subscriber("post/eye")
    client("step", 70)
    image = client.take()
    assert image.stamp == 50
    assert image.depth == pytest.approx(np.full((30, 40), 3.5), abs=1e-4)
    assert (image.rgb.argmax(axis=2) == 1).all()


@pytest.mark.usefixtures("yard")
def test_a_lidar_of_the_file_casts_the_files_rays(subscriber):
    client = subscriber("post/fan")
    client("step", 100)
    points = client.take().points
    azimuth, elevation = np.meshgrid(np.linspace(0.8, -0.2, 11), [-0.1, 0.1, 0.3], indexing="ij")
    ranges = 4 / np.cos(azimuth) / np.cos(elevation)
    assert np.linalg.norm(points["xyz"], axis=1) == pytest.approx(ranges.ravel(), abs=1e-3)
    assert points["xyz"][:, 2] == pytest.approx((ranges * np.sin(elevation)).ravel(), abs=1e-3)
