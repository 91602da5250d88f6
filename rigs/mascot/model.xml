<mujoco model="mascot">
  <compiler angle="radian"/>
  <option timestep="0.002" integrator="implicitfast"/>

  <default>
    <joint damping="0.05"/>
    <default class="shell">
      <geom group="3" solref="0.005 1"/>
    </default>
    <default class="visual">
      <geom group="2" contype="0" conaffinity="0"/>
    </default>
    <default class="hip_yaw">
      <joint armature="0.02"/>
      <position kp="80" kv="2.5" forcerange="-20 20"/>
    </default>
    <default class="hip_roll">
      <joint armature="0.02"/>
      <position kp="150" kv="5" forcerange="-22 22"/>
    </default>
    <default class="strong">
      <joint armature="0.03"/>
      <position kp="120" kv="4" forcerange="-33 33"/>
    </default>
    <default class="ankle">
      <joint armature="0.02"/>
      <position kp="60" kv="2" forcerange="-20 20"/>
    </default>
    <default class="shoulder">
      <joint armature="0.01"/>
      <position kp="40" kv="1.5" forcerange="-18 18"/>
    </default>
    <default class="elbow">
      <joint armature="0.01"/>
      <position kp="25" kv="0.8" forcerange="-18 18"/>
    </default>
    <default class="neck">
      <joint armature="0.01"/>
      <position kp="60" kv="3" forcerange="-20 20"/>
    </default>
  </default>

  <asset>
    <material name="cream" rgba="0.96 0.93 0.85 1"/>
    <material name="orange" rgba="0.98 0.47 0.16 1"/>
    <material name="teal" rgba="0.1 0.6 0.64 1"/>
    <material name="dark" rgba="0.12 0.14 0.2 1"/>
    <material name="glow" rgba="0.5 0.97 1 1"/>
    <material name="yellow" rgba="1 0.8 0.2 1"/>
    <material name="pink" rgba="1 0.5 0.58 1"/>
  </asset>

  <worldbody>
    <body name="pelvis" pos="0 0 0.59">
      <freejoint name="root"/>
      <inertial pos="0.01 0 0.13" mass="9.0" diaginertia="0.111 0.0946 0.0703"/>
      <geom name="belly" class="shell" type="capsule" fromto="0 -0.03 0.03 0 0.03 0.03" size="0.1"/>
      <geom name="chest" class="shell" type="sphere" pos="0 0 0.18" size="0.125"/>
      <geom class="visual" type="ellipsoid" pos="0 0 0.005" size="0.1 0.138 0.085" material="teal"/>
      <geom class="visual" type="ellipsoid" pos="0 0 0.168" size="0.12 0.14 0.14" material="orange"/>
      <geom class="visual" type="ellipsoid" pos="0 0 0.052" size="0.108 0.136 0.034" material="dark"/>
      <geom class="visual" type="ellipsoid" pos="0.103 0 0.052" size="0.012 0.028 0.02" material="yellow"/>
      <geom class="visual" type="capsule" fromto="0 -0.115 0.243 0 0.115 0.243" size="0.046" material="orange"/>
      <geom class="visual" type="ellipsoid" pos="0.106 0 0.17" size="0.026 0.056 0.056" material="cream"/>
      <geom class="visual" type="ellipsoid" pos="0.127 0 0.17" size="0.012 0.03 0.03" material="teal"/>
      <geom class="visual" type="ellipsoid" pos="0 0 0.298" size="0.086 0.092 0.03" material="yellow"/>
      <geom class="visual" type="capsule" fromto="-0.092 0 0.14 -0.092 0 0.2" size="0.05" material="cream"/>
      <body name="left_hip" pos="0 0.08 -0.04">
        <inertial pos="0 0 0" mass="0.5" diaginertia="0.000408 0.000408 0.000408"/>
        <joint name="left_hip_yaw" class="hip_yaw" axis="0 0 1" range="-0.6 0.8"/>
        <body name="left_hip_socket" pos="0 0 0">
          <inertial pos="0 0 0" mass="0.5" diaginertia="0.000408 0.000408 0.000408"/>
          <joint name="left_hip_roll" class="hip_roll" axis="1 0 0" range="-0.4 0.7"/>
          <body name="left_thigh" pos="0 0 0">
            <inertial pos="0 0 -0.1" mass="1.7" diaginertia="0.01 0.01 0.00229"/>
            <joint name="left_hip_pitch" class="strong" axis="0 1 0" range="-1.9 0.9"/>
            <geom name="left_thigh" class="shell" type="capsule" fromto="0 0 -0.06 0 0 -0.22" size="0.048"/>
            <geom class="visual" type="capsule" fromto="0 0 -0.01 0 0 -0.18" size="0.052" material="teal"/>
            <geom class="visual" type="cylinder" pos="0 0 -0.19" size="0.055 0.01" material="yellow"/>
            <body name="left_shin" pos="0 0 -0.25">
              <inertial pos="0 0 -0.1" mass="1.1" diaginertia="0.00618 0.00618 0.000898"/>
              <joint name="left_knee" class="strong" axis="0 1 0" range="0 2.3"/>
              <geom name="left_shin" class="shell" type="capsule" fromto="0 0 -0.02 0 0 -0.19" size="0.04"/>
              <geom class="visual" type="sphere" size="0.043" material="dark"/>
              <geom class="visual" type="capsule" fromto="0 0 -0.055 0 0 -0.2" size="0.04" material="cream"/>
              <geom class="visual" type="cylinder" pos="0 0 -0.178" size="0.044 0.012" material="teal"/>
              <body name="left_foot" pos="0 0 -0.245">
                <inertial pos="0.03 0 -0.03" mass="0.65" diaginertia="0.000791 0.0023 0.00282"/>
                <joint name="left_ankle" class="ankle" axis="0 1 0" range="-0.95 0.85"/>
                <geom name="left_sole" class="shell" type="box" pos="0.03 0 -0.03" size="0.105 0.055 0.025"/>
                <geom class="visual" type="box" pos="0.03 0 -0.046" size="0.05 0.055 0.009" material="cream"/>
                <geom class="visual" type="cylinder" pos="0.08 0 -0.046" size="0.055 0.009" material="cream"/>
                <geom class="visual" type="cylinder" pos="-0.02 0 -0.046" size="0.055 0.009" material="cream"/>
                <geom class="visual" type="ellipsoid" pos="0.047 0 -0.022" size="0.085 0.054 0.032" material="orange"/>
                <geom class="visual" type="ellipsoid" pos="-0.011 0 -0.004" size="0.06 0.052 0.05" material="orange"/>
              </body>
            </body>
          </body>
        </body>
      </body>
      <body name="right_hip" pos="0 -0.08 -0.04">
        <inertial pos="0 0 0" mass="0.5" diaginertia="0.000408 0.000408 0.000408"/>
        <joint name="right_hip_yaw" class="hip_yaw" axis="0 0 1" range="-0.8 0.6"/>
        <body name="right_hip_socket" pos="0 0 0">
          <inertial pos="0 0 0" mass="0.5" diaginertia="0.000408 0.000408 0.000408"/>
          <joint name="right_hip_roll" class="hip_roll" axis="1 0 0" range="-0.7 0.4"/>
          <body name="right_thigh" pos="0 0 0">
            <inertial pos="0 0 -0.1" mass="1.7" diaginertia="0.01 0.01 0.00229"/>
            <joint name="right_hip_pitch" class="strong" axis="0 1 0" range="-1.9 0.9"/>
            <geom name="right_thigh" class="shell" type="capsule" fromto="0 0 -0.06 0 0 -0.22" size="0.048"/>
            <geom class="visual" type="capsule" fromto="0 0 -0.01 0 0 -0.18" size="0.052" material="teal"/>
            <geom class="visual" type="cylinder" pos="0 0 -0.19" size="0.055 0.01" material="yellow"/>
            <body name="right_shin" pos="0 0 -0.25">
              <inertial pos="0 0 -0.1" mass="1.1" diaginertia="0.00618 0.00618 0.000898"/>
              <joint name="right_knee" class="strong" axis="0 1 0" range="0 2.3"/>
              <geom name="right_shin" class="shell" type="capsule" fromto="0 0 -0.02 0 0 -0.19" size="0.04"/>
              <geom class="visual" type="sphere" size="0.043" material="dark"/>
              <geom class="visual" type="capsule" fromto="0 0 -0.055 0 0 -0.2" size="0.04" material="cream"/>
              <geom class="visual" type="cylinder" pos="0 0 -0.178" size="0.044 0.012" material="teal"/>
              <body name="right_foot" pos="0 0 -0.245">
                <inertial pos="0.03 0 -0.03" mass="0.65" diaginertia="0.000791 0.0023 0.00282"/>
                <joint name="right_ankle" class="ankle" axis="0 1 0" range="-0.95 0.85"/>
                <geom name="right_sole" class="shell" type="box" pos="0.03 0 -0.03" size="0.105 0.055 0.025"/>
                <geom class="visual" type="box" pos="0.03 0 -0.046" size="0.05 0.055 0.009" material="cream"/>
                <geom class="visual" type="cylinder" pos="0.08 0 -0.046" size="0.055 0.009" material="cream"/>
                <geom class="visual" type="cylinder" pos="-0.02 0 -0.046" size="0.055 0.009" material="cream"/>
                <geom class="visual" type="ellipsoid" pos="0.047 0 -0.022" size="0.085 0.054 0.032" material="orange"/>
                <geom class="visual" type="ellipsoid" pos="-0.011 0 -0.004" size="0.06 0.052 0.05" material="orange"/>
              </body>
            </body>
          </body>
        </body>
      </body>
      <body name="left_shoulder" pos="0 0.175 0.245">
        <inertial pos="0 0 0" mass="0.3" diaginertia="0.00018 0.00018 0.00018"/>
        <joint name="left_shoulder_pitch" class="shoulder" axis="0 1 0" range="-3 1.4"/>
        <geom class="visual" type="sphere" size="0.05" material="teal"/>
        <body name="left_shoulder_socket" pos="0 0 0">
          <inertial pos="0 0 0" mass="0.2" diaginertia="0.00012 0.00012 0.00012"/>
          <joint name="left_shoulder_roll" class="shoulder" axis="1 0 0" range="-0.4 2.4"/>
          <body name="left_upper_arm" pos="0 0 0">
            <inertial pos="0 0 -0.08" mass="0.45" diaginertia="0.0011 0.0011 0.00027"/>
            <joint name="left_shoulder_yaw" class="elbow" axis="0 0 1" range="-1.6 1.6"/>
            <geom name="left_upper_arm" class="shell" type="capsule" fromto="0 0 -0.05 0 0 -0.15" size="0.03"/>
            <geom class="visual" type="capsule" fromto="0 0 -0.04 0 0 -0.13" size="0.03" material="cream"/>
            <body name="left_forearm" pos="0 0 -0.165">
              <inertial pos="0 0 -0.1" mass="0.45" diaginertia="0.00164 0.00164 0.00027"/>
              <joint name="left_elbow" class="elbow" axis="0 1 0" range="-2.3 0"/>
              <geom name="left_forearm" class="shell" type="capsule" fromto="0 0 -0.02 0 0 -0.13" size="0.028"/>
              <geom name="left_mitten" class="shell" type="sphere" pos="0 0 -0.175" size="0.04"/>
              <geom class="visual" type="sphere" size="0.031" material="dark"/>
              <geom class="visual" type="capsule" fromto="0 0 -0.04 0 0 -0.11" size="0.029" material="cream"/>
              <geom class="visual" type="cylinder" pos="0 0 -0.122" size="0.038 0.012" material="teal"/>
              <geom class="visual" type="ellipsoid" pos="0 0 -0.175" size="0.045 0.035 0.054" material="orange"/>
              <geom class="visual" type="capsule" fromto="0.02 0 -0.152 0.052 0 -0.17" size="0.017" material="orange"/>
            </body>
          </body>
        </body>
      </body>
      <body name="right_shoulder" pos="0 -0.175 0.245">
        <inertial pos="0 0 0" mass="0.3" diaginertia="0.00018 0.00018 0.00018"/>
        <joint name="right_shoulder_pitch" class="shoulder" axis="0 1 0" range="-3 1.4"/>
        <geom class="visual" type="sphere" size="0.05" material="teal"/>
        <body name="right_shoulder_socket" pos="0 0 0">
          <inertial pos="0 0 0" mass="0.2" diaginertia="0.00012 0.00012 0.00012"/>
          <joint name="right_shoulder_roll" class="shoulder" axis="1 0 0" range="-2.4 0.4"/>
          <body name="right_upper_arm" pos="0 0 0">
            <inertial pos="0 0 -0.08" mass="0.45" diaginertia="0.0011 0.0011 0.00027"/>
            <joint name="right_shoulder_yaw" class="elbow" axis="0 0 1" range="-1.6 1.6"/>
            <geom name="right_upper_arm" class="shell" type="capsule" fromto="0 0 -0.05 0 0 -0.15" size="0.03"/>
            <geom class="visual" type="capsule" fromto="0 0 -0.04 0 0 -0.13" size="0.03" material="cream"/>
            <body name="right_forearm" pos="0 0 -0.165">
              <inertial pos="0 0 -0.1" mass="0.45" diaginertia="0.00164 0.00164 0.00027"/>
              <joint name="right_elbow" class="elbow" axis="0 1 0" range="-2.3 0"/>
              <geom name="right_forearm" class="shell" type="capsule" fromto="0 0 -0.02 0 0 -0.13" size="0.028"/>
              <geom name="right_mitten" class="shell" type="sphere" pos="0 0 -0.175" size="0.04"/>
              <geom class="visual" type="sphere" size="0.031" material="dark"/>
              <geom class="visual" type="capsule" fromto="0 0 -0.04 0 0 -0.11" size="0.029" material="cream"/>
              <geom class="visual" type="cylinder" pos="0 0 -0.122" size="0.038 0.012" material="teal"/>
              <geom class="visual" type="ellipsoid" pos="0 0 -0.175" size="0.045 0.035 0.054" material="orange"/>
              <geom class="visual" type="capsule" fromto="0.02 0 -0.152 0.052 0 -0.17" size="0.017" material="orange"/>
            </body>
          </body>
        </body>
      </body>
      <body name="neck" pos="0 0 0.32">
        <inertial pos="0 0 0" mass="0.3" diaginertia="0.00018 0.00018 0.00018"/>
        <joint name="head_yaw" class="neck" axis="0 0 1" range="-1.2 1.2"/>
        <geom class="visual" type="cylinder" size="0.04 0.03" material="dark"/>
        <body name="head" pos="0 0 0">
          <inertial pos="0 0 0.125" mass="4" diaginertia="0.0339 0.0308 0.0353"/>
          <joint name="head_pitch" class="neck" axis="0 1 0" range="-0.6 0.6"/>
          <geom name="head" class="shell" type="sphere" pos="0 0 0.135" size="0.15"/>
          <geom class="visual" type="ellipsoid" pos="0 0 0.14" size="0.145 0.165 0.138" material="cream"/>
          <geom class="visual" type="ellipsoid" pos="0.085 0 0.13" size="0.075 0.122 0.09" material="dark"/>
          <geom class="visual" type="ellipsoid" pos="0.152 0.047 0.145" euler="0 -0.1 0.26" size="0.009 0.023 0.031" material="glow"/>
          <geom class="visual" type="ellipsoid" pos="0.159 0.045 0.144" euler="0 -0.1 0.26" size="0.006 0.012 0.018" material="dark"/>
          <geom class="visual" type="sphere" pos="0.164 0.049 0.153" size="0.0045" material="cream"/>
          <geom class="visual" type="ellipsoid" pos="0.14 0.074 0.103" euler="0 0.25 0.46" size="0.005 0.016 0.009" material="pink"/>
          <geom class="visual" type="capsule" fromto="0.151 0.011 0.087 0.153 0.029 0.098" size="0.0045" material="glow"/>
          <geom class="visual" type="cylinder" fromto="0 0.14 0.135 0 0.174 0.135" size="0.052" material="orange"/>
          <geom class="visual" type="ellipsoid" pos="0 0.174 0.135" size="0.032 0.014 0.032" material="yellow"/>
          <geom class="visual" type="ellipsoid" pos="0.152 -0.047 0.145" euler="0 -0.1 -0.26" size="0.009 0.023 0.031" material="glow"/>
          <geom class="visual" type="ellipsoid" pos="0.159 -0.045 0.144" euler="0 -0.1 -0.26" size="0.006 0.012 0.018" material="dark"/>
          <geom class="visual" type="sphere" pos="0.164 -0.041 0.153" size="0.0045" material="cream"/>
          <geom class="visual" type="ellipsoid" pos="0.14 -0.074 0.103" euler="0 0.25 -0.46" size="0.005 0.016 0.009" material="pink"/>
          <geom class="visual" type="capsule" fromto="0.151 -0.011 0.087 0.153 -0.029 0.098" size="0.0045" material="glow"/>
          <geom class="visual" type="cylinder" fromto="0 -0.14 0.135 0 -0.174 0.135" size="0.052" material="orange"/>
          <geom class="visual" type="ellipsoid" pos="0 -0.174 0.135" size="0.032 0.014 0.032" material="yellow"/>
          <geom class="visual" type="capsule" fromto="0.151 -0.011 0.087 0.151 0.011 0.087" size="0.0045" material="glow"/>
          <geom class="visual" type="ellipsoid" pos="0 0 0.277" size="0.026 0.026 0.013" material="teal"/>
          <geom class="visual" type="capsule" fromto="0 0 0.27 -0.012 0 0.315" size="0.005" material="dark"/>
          <geom class="visual" type="sphere" pos="-0.014 0 0.325" size="0.021" material="yellow"/>
        </body>
      </body>
    </body>
  </worldbody>

  <!-- These shells nest inside one another at their joint. -->
  <contact>
    <exclude body1="pelvis" body2="left_thigh"/>
    <exclude body1="pelvis" body2="right_thigh"/>
    <exclude body1="pelvis" body2="head"/>
  </contact>

  <actuator>
    <position name="left_hip_yaw" joint="left_hip_yaw" class="hip_yaw"/>
    <position name="left_hip_roll" joint="left_hip_roll" class="hip_roll"/>
    <position name="left_hip_pitch" joint="left_hip_pitch" class="strong"/>
    <position name="left_knee" joint="left_knee" class="strong"/>
    <position name="left_ankle" joint="left_ankle" class="ankle"/>
    <position name="right_hip_yaw" joint="right_hip_yaw" class="hip_yaw"/>
    <position name="right_hip_roll" joint="right_hip_roll" class="hip_roll"/>
    <position name="right_hip_pitch" joint="right_hip_pitch" class="strong"/>
    <position name="right_knee" joint="right_knee" class="strong"/>
    <position name="right_ankle" joint="right_ankle" class="ankle"/>
    <position name="left_shoulder_pitch" joint="left_shoulder_pitch" class="shoulder"/>
    <position name="left_shoulder_roll" joint="left_shoulder_roll" class="shoulder"/>
    <position name="left_shoulder_yaw" joint="left_shoulder_yaw" class="elbow"/>
    <position name="left_elbow" joint="left_elbow" class="elbow"/>
    <position name="right_shoulder_pitch" joint="right_shoulder_pitch" class="shoulder"/>
    <position name="right_shoulder_roll" joint="right_shoulder_roll" class="shoulder"/>
    <position name="right_shoulder_yaw" joint="right_shoulder_yaw" class="elbow"/>
    <position name="right_elbow" joint="right_elbow" class="elbow"/>
    <position name="head_yaw" joint="head_yaw" class="neck"/>
    <position name="head_pitch" joint="head_pitch" class="neck"/>
  </actuator>
</mujoco>
