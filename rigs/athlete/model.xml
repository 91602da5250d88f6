<mujoco model="athlete">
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
      <position kp="110" kv="3.5" forcerange="-100 100"/>
    </default>
    <default class="hip_roll">
      <joint armature="0.03"/>
      <position kp="220" kv="7" forcerange="-100 100"/>
    </default>
    <default class="strong">
      <joint armature="0.05"/>
      <position kp="190" kv="6" forcerange="-250 250"/>
    </default>
    <default class="ankle_pitch">
      <joint armature="0.02"/>
      <position kp="95" kv="3" forcerange="-70 70"/>
    </default>
    <default class="ankle_roll">
      <joint armature="0.02"/>
      <position kp="60" kv="2" forcerange="-40 40"/>
    </default>
    <default class="shoulder">
      <joint armature="0.01"/>
      <position kp="45" kv="1.6" forcerange="-36 36"/>
    </default>
    <default class="elbow">
      <joint armature="0.01"/>
      <position kp="28" kv="0.9" forcerange="-25 25"/>
    </default>
  </default>

  <asset>
    <material name="white" rgba="0.92 0.93 0.95 1"/>
    <material name="graphite" rgba="0.16 0.17 0.21 1"/>
    <material name="red" rgba="0.87 0.2 0.22 1"/>
    <material name="glow" rgba="0.5 0.97 1 1"/>
  </asset>

  <worldbody>
    <body name="pelvis" pos="0 0 0.66">
      <inertial pos="0 0 0.19" mass="16.3" diaginertia="0.36 0.32 0.11"/>
      <freejoint name="root"/>
      <geom name="hips" class="shell" type="capsule" fromto="0 -0.04 0.02 0 0.04 0.02" size="0.075"/>
      <geom name="chest" class="shell" type="capsule" fromto="0 0 0.17 0 0 0.27" size="0.1"/>
      <geom name="head" class="shell" type="sphere" pos="0.005 0 0.465" size="0.075"/>
      <geom class="visual" type="ellipsoid" pos="0 0 0.005" size="0.075 0.118 0.07" material="red"/>
      <geom class="visual" type="capsule" fromto="0 0 0.05 0 0 0.15" size="0.066" material="graphite"/>
      <geom class="visual" type="ellipsoid" pos="0 0 0.25" size="0.094 0.122 0.125" material="white"/>
      <geom class="visual" type="capsule" fromto="0 -0.13 0.325 0 0.13 0.325" size="0.034" material="graphite"/>
      <geom class="visual" type="ellipsoid" pos="0.088 0 0.275" size="0.01 0.024 0.024" material="glow"/>
      <geom class="visual" type="capsule" fromto="0 0 0.36 0 0 0.42" size="0.027" material="graphite"/>
      <geom class="visual" type="ellipsoid" pos="0.005 0 0.465" size="0.071 0.064 0.075" material="white"/>
      <geom class="visual" type="ellipsoid" pos="0.034 0 0.468" size="0.048 0.056 0.034" material="graphite"/>
      <geom class="visual" type="capsule" fromto="0.073 -0.022 0.47 0.073 0.022 0.47" size="0.008" material="glow"/>
      <body name="left_hip" pos="0 0.085 -0.05">
        <inertial pos="0 0 0" mass="0.8" diaginertia="0.0008 0.0008 0.0008"/>
        <joint name="left_hip_yaw" class="hip_yaw" axis="0 0 1" range="-0.7 0.9"/>
        <body name="left_hip_socket" pos="0 0 0">
          <inertial pos="0 0 0" mass="0.9" diaginertia="0.0009 0.0009 0.0009"/>
          <joint name="left_hip_roll" class="hip_roll" axis="1 0 0" range="-0.45 0.8"/>
          <body name="left_thigh" pos="0 0 0">
            <inertial pos="0 0 -0.11" mass="3.0" diaginertia="0.0215 0.0215 0.00375"/>
            <joint name="left_hip_pitch" class="strong" axis="0 1 0" range="-2.1 1"/>
            <geom name="left_thigh" class="shell" type="capsule" fromto="0 0 -0.07 0 0 -0.24" size="0.048"/>
            <geom class="visual" type="sphere" size="0.052" material="graphite"/>
            <geom class="visual" type="ellipsoid" pos="0.003 0 -0.135" size="0.058 0.051 0.145" material="white"/>
            <geom class="visual" type="ellipsoid" pos="0 0.03 -0.13" size="0.02 0.025 0.11" material="red"/>
            <body name="left_shin" pos="0 0 -0.285">
              <inertial pos="0 0 -0.11" mass="1.7" diaginertia="0.011 0.011 0.00136"/>
              <joint name="left_knee" class="strong" axis="0 1 0" range="0 2.4"/>
              <geom name="left_shin" class="shell" type="capsule" fromto="0 0 -0.02 0 0 -0.21" size="0.037"/>
              <geom class="visual" type="cylinder" fromto="0 -0.036 0 0 0.036 0" size="0.04" material="graphite"/>
              <geom class="visual" type="ellipsoid" pos="-0.004 0 -0.115" size="0.043 0.038 0.115" material="white"/>
              <geom class="visual" type="capsule" fromto="0 0 -0.17 0 0 -0.27" size="0.022" material="graphite"/>
              <body name="left_ankle" pos="0 0 -0.275">
                <inertial pos="0 0 0" mass="0.15" diaginertia="3.75e-05 3.75e-05 3.75e-05"/>
                <joint name="left_ankle_pitch" class="ankle_pitch" axis="0 1 0" range="-0.95 0.95"/>
                <body name="left_foot" pos="0 0 0">
                  <inertial pos="0.03 0 -0.028" mass="0.6" diaginertia="0.00045 0.0021 0.00235"/>
                  <joint name="left_ankle_roll" class="ankle_roll" axis="1 0 0" range="-0.45 0.45"/>
                  <geom name="left_sole" class="shell" type="box" pos="0.035 0 -0.03" size="0.1 0.042 0.02"/>
                  <geom class="visual" type="box" pos="0.035 0 -0.043" size="0.058 0.042 0.007" material="white"/>
                  <geom class="visual" type="cylinder" pos="0.093 0 -0.043" size="0.042 0.007" material="white"/>
                  <geom class="visual" type="cylinder" pos="-0.023 0 -0.043" size="0.042 0.007" material="white"/>
                  <geom class="visual" type="ellipsoid" pos="0.048 0 -0.026" size="0.083 0.04 0.023" material="red"/>
                  <geom class="visual" type="ellipsoid" pos="-0.012 0 -0.012" size="0.05 0.038 0.036" material="red"/>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
      <body name="right_hip" pos="0 -0.085 -0.05">
        <inertial pos="0 0 0" mass="0.8" diaginertia="0.0008 0.0008 0.0008"/>
        <joint name="right_hip_yaw" class="hip_yaw" axis="0 0 1" range="-0.9 0.7"/>
        <body name="right_hip_socket" pos="0 0 0">
          <inertial pos="0 0 0" mass="0.9" diaginertia="0.0009 0.0009 0.0009"/>
          <joint name="right_hip_roll" class="hip_roll" axis="1 0 0" range="-0.8 0.45"/>
          <body name="right_thigh" pos="0 0 0">
            <inertial pos="0 0 -0.11" mass="3.0" diaginertia="0.0215 0.0215 0.00375"/>
            <joint name="right_hip_pitch" class="strong" axis="0 1 0" range="-2.1 1"/>
            <geom name="right_thigh" class="shell" type="capsule" fromto="0 0 -0.07 0 0 -0.24" size="0.048"/>
            <geom class="visual" type="sphere" size="0.052" material="graphite"/>
            <geom class="visual" type="ellipsoid" pos="0.003 0 -0.135" size="0.058 0.051 0.145" material="white"/>
            <geom class="visual" type="ellipsoid" pos="0 -0.03 -0.13" size="0.02 0.025 0.11" material="red"/>
            <body name="right_shin" pos="0 0 -0.285">
              <inertial pos="0 0 -0.11" mass="1.7" diaginertia="0.011 0.011 0.00136"/>
              <joint name="right_knee" class="strong" axis="0 1 0" range="0 2.4"/>
              <geom name="right_shin" class="shell" type="capsule" fromto="0 0 -0.02 0 0 -0.21" size="0.037"/>
              <geom class="visual" type="cylinder" fromto="0 -0.036 0 0 0.036 0" size="0.04" material="graphite"/>
              <geom class="visual" type="ellipsoid" pos="-0.004 0 -0.115" size="0.043 0.038 0.115" material="white"/>
              <geom class="visual" type="capsule" fromto="0 0 -0.17 0 0 -0.27" size="0.022" material="graphite"/>
              <body name="right_ankle" pos="0 0 -0.275">
                <inertial pos="0 0 0" mass="0.15" diaginertia="3.75e-05 3.75e-05 3.75e-05"/>
                <joint name="right_ankle_pitch" class="ankle_pitch" axis="0 1 0" range="-0.95 0.95"/>
                <body name="right_foot" pos="0 0 0">
                  <inertial pos="0.03 0 -0.028" mass="0.6" diaginertia="0.00045 0.0021 0.00235"/>
                  <joint name="right_ankle_roll" class="ankle_roll" axis="1 0 0" range="-0.45 0.45"/>
                  <geom name="right_sole" class="shell" type="box" pos="0.035 0 -0.03" size="0.1 0.042 0.02"/>
                  <geom class="visual" type="box" pos="0.035 0 -0.043" size="0.058 0.042 0.007" material="white"/>
                  <geom class="visual" type="cylinder" pos="0.093 0 -0.043" size="0.042 0.007" material="white"/>
                  <geom class="visual" type="cylinder" pos="-0.023 0 -0.043" size="0.042 0.007" material="white"/>
                  <geom class="visual" type="ellipsoid" pos="0.048 0 -0.026" size="0.083 0.04 0.023" material="red"/>
                  <geom class="visual" type="ellipsoid" pos="-0.012 0 -0.012" size="0.05 0.038 0.036" material="red"/>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
      <body name="left_shoulder" pos="0 0.165 0.325">
        <inertial pos="0 0 0" mass="0.4" diaginertia="0.000256 0.000256 0.000256"/>
        <joint name="left_shoulder_pitch" class="shoulder" axis="0 1 0" range="-3 1.4"/>
        <geom class="visual" type="sphere" size="0.046" material="red"/>
        <body name="left_shoulder_socket" pos="0 0 0">
          <inertial pos="0 0 0" mass="0.35" diaginertia="0.000224 0.000224 0.000224"/>
          <joint name="left_shoulder_roll" class="shoulder" axis="1 0 0" range="-0.3 2.6"/>
          <body name="left_upper_arm" pos="0 0 0">
            <inertial pos="0 0 -0.095" mass="0.8" diaginertia="0.00259 0.00259 0.00036"/>
            <joint name="left_shoulder_yaw" class="elbow" axis="0 0 1" range="-1.6 1.6"/>
            <geom name="left_upper_arm" class="shell" type="capsule" fromto="0 0 -0.03 0 0 -0.17" size="0.03"/>
            <geom class="visual" type="ellipsoid" pos="0 0 -0.1" size="0.034 0.031 0.095" material="white"/>
            <body name="left_forearm" pos="0 0 -0.195">
              <inertial pos="0 0 -0.1" mass="0.65" diaginertia="0.00298 0.00298 0.000237"/>
              <joint name="left_elbow" class="elbow" axis="0 1 0" range="-2.4 0"/>
              <geom name="left_forearm" class="shell" type="capsule" fromto="0 0 -0.02 0 0 -0.21" size="0.027"/>
              <geom class="visual" type="sphere" size="0.028" material="graphite"/>
              <geom class="visual" type="ellipsoid" pos="0 0 -0.09" size="0.028 0.027 0.085" material="white"/>
              <geom class="visual" type="ellipsoid" pos="0 0 -0.2" size="0.03 0.024 0.04" material="graphite"/>
            </body>
          </body>
        </body>
      </body>
      <body name="right_shoulder" pos="0 -0.165 0.325">
        <inertial pos="0 0 0" mass="0.4" diaginertia="0.000256 0.000256 0.000256"/>
        <joint name="right_shoulder_pitch" class="shoulder" axis="0 1 0" range="-3 1.4"/>
        <geom class="visual" type="sphere" size="0.046" material="red"/>
        <body name="right_shoulder_socket" pos="0 0 0">
          <inertial pos="0 0 0" mass="0.35" diaginertia="0.000224 0.000224 0.000224"/>
          <joint name="right_shoulder_roll" class="shoulder" axis="1 0 0" range="-2.6 0.3"/>
          <body name="right_upper_arm" pos="0 0 0">
            <inertial pos="0 0 -0.095" mass="0.8" diaginertia="0.00259 0.00259 0.00036"/>
            <joint name="right_shoulder_yaw" class="elbow" axis="0 0 1" range="-1.6 1.6"/>
            <geom name="right_upper_arm" class="shell" type="capsule" fromto="0 0 -0.03 0 0 -0.17" size="0.03"/>
            <geom class="visual" type="ellipsoid" pos="0 0 -0.1" size="0.034 0.031 0.095" material="white"/>
            <body name="right_forearm" pos="0 0 -0.195">
              <inertial pos="0 0 -0.1" mass="0.65" diaginertia="0.00298 0.00298 0.000237"/>
              <joint name="right_elbow" class="elbow" axis="0 1 0" range="-2.4 0"/>
              <geom name="right_forearm" class="shell" type="capsule" fromto="0 0 -0.02 0 0 -0.21" size="0.027"/>
              <geom class="visual" type="sphere" size="0.028" material="graphite"/>
              <geom class="visual" type="ellipsoid" pos="0 0 -0.09" size="0.028 0.027 0.085" material="white"/>
              <geom class="visual" type="ellipsoid" pos="0 0 -0.2" size="0.03 0.024 0.04" material="graphite"/>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

  <contact>
    <exclude body1="pelvis" body2="left_thigh"/>
    <exclude body1="pelvis" body2="right_thigh"/>
    <exclude body1="left_shin" body2="left_foot"/>
    <exclude body1="right_shin" body2="right_foot"/>
  </contact>

  <actuator>
    <position name="left_hip_yaw" joint="left_hip_yaw" class="hip_yaw"/>
    <position name="left_hip_roll" joint="left_hip_roll" class="hip_roll"/>
    <position name="left_hip_pitch" joint="left_hip_pitch" class="strong"/>
    <position name="left_knee" joint="left_knee" class="strong"/>
    <position name="left_ankle_pitch" joint="left_ankle_pitch" class="ankle_pitch"/>
    <position name="left_ankle_roll" joint="left_ankle_roll" class="ankle_roll"/>
    <position name="right_hip_yaw" joint="right_hip_yaw" class="hip_yaw"/>
    <position name="right_hip_roll" joint="right_hip_roll" class="hip_roll"/>
    <position name="right_hip_pitch" joint="right_hip_pitch" class="strong"/>
    <position name="right_knee" joint="right_knee" class="strong"/>
    <position name="right_ankle_pitch" joint="right_ankle_pitch" class="ankle_pitch"/>
    <position name="right_ankle_roll" joint="right_ankle_roll" class="ankle_roll"/>
    <position name="left_shoulder_pitch" joint="left_shoulder_pitch" class="shoulder"/>
    <position name="left_shoulder_roll" joint="left_shoulder_roll" class="shoulder"/>
    <position name="left_shoulder_yaw" joint="left_shoulder_yaw" class="elbow"/>
    <position name="left_elbow" joint="left_elbow" class="elbow"/>
    <position name="right_shoulder_pitch" joint="right_shoulder_pitch" class="shoulder"/>
    <position name="right_shoulder_roll" joint="right_shoulder_roll" class="shoulder"/>
    <position name="right_shoulder_yaw" joint="right_shoulder_yaw" class="elbow"/>
    <position name="right_elbow" joint="right_elbow" class="elbow"/>
  </actuator>
</mujoco>
