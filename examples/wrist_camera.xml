<!-- One arm of six joints on a post beside the table's near edge, with a camera on its wrist. -->
<mujoco model="wrist camera">
  <compiler angle="radian"/>
  <default>
    <joint armature="0.02"/>
    <geom type="capsule" contype="1" conaffinity="0" density="150" friction="0.3" rgba="0.95 0.55 0.1 1"/>
    <position kp="900" kv="27" timeconst="0.02"/>
    <default class="wrist"><position kp="150" kv="4.5"/></default>
  </default>
  <worldbody>
    <geom fromto="0 -0.72 -0.7 0 -0.72 0.3" size="0.06"/>
    <body pos="0 -0.72 0.35" gravcomp="1">
      <joint name="arm base" axis="0 0 1" range="-2 2"/>
      <joint name="arm shoulder" axis="1 0 0" range="-0.5 2.6"/>
      <geom fromto="0 0 0 0 0.54 0" size="0.04"/>
      <body pos="0 0.54 0" gravcomp="1">
        <joint name="arm elbow" axis="1 0 0" range="-2.8 -0.15"/>
        <geom fromto="0 0 0 0 0.54 0" size="0.03"/>
        <body pos="0 0.54 0" gravcomp="1">
          <joint name="arm pitch" axis="1 0 0" range="-2 2"/>
          <joint name="arm roll" axis="0 1 0" range="-1.5 1.5"/>
          <joint name="arm spin" axis="0 0 1" range="-2.5 2.5"/>
          <geom type="sphere" size="0.035"/>
          <!-- Optical axes, 45° below the horizon. The hand is just under the picture. -->
          <site name="camera" pos="0 0.045 -0.03" xyaxes="1 0 0 0 -1 -1"/>
          <body gravcomp="1">
            <site name="arm wrist"/>
            <geom fromto="0 0 0 0 0 -0.283" size="0.012" mass="0.12" rgba="0.2 0.2 0.2 1"/>
            <geom type="sphere" pos="0 0 -0.292" size="0.008" friction="1.2"/>
            <site name="arm tip" pos="0 0 -0.3"/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <position name="arm base" joint="arm base"/>
    <position name="arm shoulder" joint="arm shoulder"/>
    <position name="arm elbow" joint="arm elbow"/>
    <position name="arm pitch" joint="arm pitch" class="wrist"/>
    <position name="arm roll" joint="arm roll" class="wrist"/>
    <position name="arm spin" joint="arm spin" class="wrist"/>
  </actuator>
  <sensor><force name="arm wrist" site="arm wrist"/></sensor>
  <keyframe><key qpos="0 1.2 -1.9 0.7 0 0"/></keyframe>
</mujoco>
