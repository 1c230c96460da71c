{#- An upper body that faces +y. With all angles zero, its arms point ahead and its hands hang down. -#}
{%- set arm = {"shoulder yaw": 900, "shoulder pitch": 900, "shoulder roll": 500, "elbow": 500,
               "forearm roll": 150, "wrist pitch": 150, "wrist spin": 50} -%}
{%- set head = ["pitch", "roll", "yaw", "tilt", "left pan", "right pan"] -%}
<mujoco model="humanoid">
  <compiler angle="radian"/>
  <default>
    <joint armature="0.02"/>
    <!-- The robot touches the scene, but not itself. -->
    <geom type="capsule" contype="1" conaffinity="0" density="150" friction="0.3" rgba="0.88 0.89 0.92 1"/>
    <default class="dark"><geom rgba="0.2 0.23 0.28 1"/></default>
    <default class="blue"><geom type="sphere" rgba="0.16 0.45 0.78 1"/></default>
  </default>
  <worldbody>
    <geom class="dark" fromto="0 -0.56 -0.7 0 -0.56 0" size="0.07"/>
    <geom fromto="0 -0.56 0.04 0 -0.56 0.27" size="0.115"/>
    <geom fromto="-0.14 -0.54 0.33 0.14 -0.54 0.33" size="0.06"/>
    {%- for side, s in (("left", -1), ("right", 1)) %}
    <body pos="{{ 0.21 * s }} -0.52 0.35" gravcomp="1">
      <joint name="{{ side }} shoulder yaw" axis="0 0 {{ s }}" range="-2.7 1.2"/>
      <joint name="{{ side }} shoulder pitch" axis="1 0 0" range="-0.6 1.4"/>
      <joint name="{{ side }} shoulder roll" axis="0 {{ s }} 0" range="-1.5 1.5"/>
      <geom class="blue" size="0.058"/>
      <geom fromto="0 0 0 0 0.42 0" size="0.04"/>
      <body pos="0 0.42 0" gravcomp="1">
        <joint name="{{ side }} elbow" axis="0 0 {{ s }}" range="0.15 2.8"/>
        <joint name="{{ side }} forearm roll" axis="0 {{ s }} 0" range="-1.8 1.8"/>
        <geom class="blue" size="0.047"/>
        <geom fromto="0 0 0 0 0.42 0" size="0.028"/>
        <body pos="0 0.42 0" gravcomp="1">
          <joint name="{{ side }} wrist pitch" axis="1 0 0" range="-1.5 1.5"/>
          <joint name="{{ side }} wrist spin" axis="0 0 {{ s }}" range="-2.5 2.5"/>
          <geom class="blue" size="0.034"/>
          <body gravcomp="1">
            <site name="{{ side }} wrist"/>
            <geom class="dark" fromto="0 0 0 0 0 -0.283" size="0.012" mass="0.12"/>
            <!-- A rubber pad, for sliding things from above. -->
            <geom class="blue" pos="0 0 -0.292" size="0.008" friction="1.2"/>
            <site name="{{ side }} tip" pos="0 0 -0.3"/>
          </body>
        </body>
      </body>
    </body>
    {%- endfor %}
    <body pos="0 -0.56 0.41" gravcomp="1">
      <joint name="head pitch" axis="1 0 0" range="-0.9 0.5"/>
      <joint name="head roll" axis="0 1 0" range="-0.5 0.5"/>
      <joint name="head yaw" axis="0 0 1" range="-1.2 1.2"/>
      <geom class="dark" fromto="0 0 -0.02 0 0 0.05" size="0.03"/>
      <geom fromto="-0.015 -0.015 0.115 0.015 -0.015 0.115" size="0.075"/>
      <body pos="0 0.05 0.125" gravcomp="1">
        <joint name="head tilt" axis="1 0 0" range="-0.8 0.6"/>
        <geom class="dark" fromto="-0.04 0 0 0.04 0 0" size="0.012"/>
        {%- for side, s in (("left", -1), ("right", 1)) %}
        <body pos="{{ 0.0325 * s }} 0 0" gravcomp="1">
          <joint name="head {{ side }} pan" axis="0 0 1" range="-0.7 0.7"/>
          <geom class="blue" size="0.022"/>
          <geom class="dark" type="sphere" pos="0 0.014 0" size="0.012"/>
          <site name="{{ side }} eye" xyaxes="1 0 0 0 0 -1"/>
        </body>
        {%- endfor %}
      </body>
    </body>
  </worldbody>
  <!-- The arms' servos smooth their targets, whose steps would shake the force sensors. -->
  <actuator>
    {%- for side in ("left", "right") %}{% for joint, gain in arm.items() %}
    <position name="{{ side }} {{ joint }}" joint="{{ side }} {{ joint }}" kp="{{ gain }}" kv="{{ 0.03 * gain }}"
              timeconst="0.02"/>
    {%- endfor %}{% endfor %}
    {%- for joint in head %}
    <position name="head {{ joint }}" joint="head {{ joint }}" kp="100" kv="3.5"/>
    {%- endfor %}
  </actuator>
  <sensor>
    <force name="left wrist" site="left wrist"/>
    <force name="right wrist" site="right wrist"/>
  </sensor>
  <keyframe>
    <!-- Elbows out and high, clear of the objects; the head upright. -->
    <key qpos="{{ '-0.9 0.3 0.2 1.8 0 0 0 ' * 2 }} 0 0 0 0 0 0"/>
  </keyframe>
</mujoco>
