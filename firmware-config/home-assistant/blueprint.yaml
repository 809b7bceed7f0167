blueprint:
  name: edgerule
  description: >-
    Publishes your sensors to edgeruled, and runs your inverter's actions when its setpoint changes.
    To follow the load, they get the variables `grid_target_w` (positive imports), `charge_limit_w`
    and `discharge_limit_w`. In the other modes they get `charge_w`, `discharge_w` and `power_w`
    (positive discharges). Prices come from the blueprint "edgerule prices".
  domain: automation
  homeassistant:
    min_version: 2024.10.0
  input:
    controller_id:
      name: Controller
      description: The id in edgeruled.toml.
      default: home
      selector:
        text:
    command_sensor:
      name: Command sensor
      description: The sensor "Command" of the edgerule device.
      selector:
        entity:
          filter: {integration: mqtt, domain: sensor}
    sensors:
      name: Sensors
      description: Power sensors may be in W, kW or MW.
      input:
        soc:
          name: State of charge
          description: Leave it empty only on a site without a battery.
          default: ""
          selector:
            entity:
              filter: {domain: sensor}
        load:
          name: Load
          description: The house's consumption, without the battery and before solar power is subtracted.
          default: ""
          selector: &power_sensor
            entity:
              filter: {domain: sensor, device_class: power}
        solar:
          name: Solar power
          default: ""
          selector: *power_sensor
        battery_power:
          name: Battery power
          description: Positive discharges. The sign can be reversed in edgeruled.toml.
          default: ""
          selector: *power_sensor
        grid_power:
          name: Grid power
          description: Positive imports. The sign can be reversed in edgeruled.toml.
          default: ""
          selector: *power_sensor
    inverter:
      name: Inverter
      description: Leave these empty while edgeruled is in shadow mode.
      input:
        on_follow_load:
          name: Follow the load
          description: Make the battery keep the grid at `grid_target_w`, within `charge_limit_w` and `discharge_limit_w`.
          default: []
          selector:
            action:
        on_hold:
          name: Hold
          description: Neither charge nor discharge.
          default: []
          selector:
            action:
        on_charge:
          name: Charge
          description: Charge at `charge_w`.
          default: []
          selector:
            action:
        on_discharge:
          name: Discharge
          description: Discharge at `discharge_w`.
          default: []
          selector:
            action:
        on_release:
          name: Hand back
          description: Return the inverter to its own mode. It runs when edgeruled stops, or is silent for 30 s.
          default: []
          selector:
            action:
        repeat_command:
          name: Repeat every 10 s
          description: For an inverter that returns to its own mode unless commands are repeated. Leave it off if yours writes each command to flash.
          default: false
          selector:
            boolean:
        retry_seconds:
          name: Retry after
          description: An action that has failed, or not finished within this time, is run again.
          default: 30
          selector:
            number: {min: 5, max: 90, unit_of_measurement: s}
        inverter_entity:
          name: An entity that the actions set
          description: >-
            While it is unavailable, the actions count as failed. Left empty, the state of charge
            sensor stands in for it.
          default: ""
          selector:
            entity:

mode: queued
max: 20

variables:
  controller_id: !input controller_id
  command_sensor: !input command_sensor
  repeat_command: !input repeat_command
  inverter_entity: !input inverter_entity
  readings:
    soc: !input soc
    load: !input load
    solar: !input solar
    battery_power: !input battery_power
    grid_power: !input grid_power

triggers:
  - {id: command, trigger: state, entity_id: !input command_sensor, to: null}
  - {id: tick, trigger: time_pattern, seconds: "/10"}
  - {id: retry, trigger: event, event_type: edgerule_retry, event_data: {command_sensor: !input command_sensor}}
  - {id: start, trigger: homeassistant, event: start}
  - {id: start, trigger: event, event_type: automation_reloaded}

actions:
  # The state is read now, since this run may have waited behind others.
  - variables:
      cause: "{{ trigger.id | default('start') }}"
      command: "{{ (states(command_sensor).split() + [0, 0, 0, 0])[:5] }}"
  - variables:
      battery_mode: "{{ command[0] if command[0] in ['follow_load', 'hold', 'charge', 'discharge'] else 'release' }}"
      power_w: "{{ command[1] | int }}"
      charge_w: "{{ [0 - command[1] | int, 0] | max }}"
      discharge_w: "{{ [command[1] | int, 0] | max }}"
      grid_target_w: "{{ command[2] | int }}"
      charge_limit_w: "{{ command[3] | int }}"
      discharge_limit_w: "{{ command[4] | int }}"
  - variables:
      repeats: "{{ repeat_command and battery_mode != 'release' }}"

  - alias: Publish the sensors
    if: "{{ cause in ['tick', 'start'] }}"
    then:
      - repeat:
          for_each: "{{ readings.items() | selectattr('1') | map('first') | list }}"
          sequence:
            - action: mqtt.publish
              continue_on_error: true
              data:
                topic: "edgerule/{{ controller_id }}/ha/{{ repeat.item }}"
                payload: >-
                  {% set sensor = readings[repeat.item] %}
                  {% set factor = {'kW': 1000, 'MW': 1000000}.get(state_attr(sensor, 'unit_of_measurement'), 1) %}
                  {{ (states(sensor) | float * factor) | round(3) if is_number(states(sensor)) else 'unavailable' }}

  # An action that fails ends its branch, and continue_on_error ignores only some kinds of error.
  # So the other branch waits for word that the action succeeded, and otherwise starts a new run.
  - alias: Apply the setpoint
    if: "{{ cause != 'tick' or repeats }}"
    then:
      - parallel:
          - if: "{{ not repeats }}"
            then:
              - wait_for_trigger:
                  - {trigger: event, event_type: edgerule_applied, event_data: {command_sensor: !input command_sensor}}
                  - {trigger: state, entity_id: !input command_sensor, to: null}
                timeout: {seconds: !input retry_seconds}
              - if: "{{ wait.trigger is none }}"
                then:
                  - event: edgerule_retry
                    event_data: {command_sensor: !input command_sensor}
          - sequence:
              - alias: Let the other branch start to listen
                delay: {milliseconds: 100}
              # Home Assistant skips an action on an unavailable entity without an error.
              - variables:
                  reachable: "{{ not (inverter_entity or readings.soc) or states(inverter_entity or readings.soc) != 'unavailable' }}"
              - choose:
                  - conditions: "{{ battery_mode == 'follow_load' }}"
                    sequence: !input on_follow_load
                  - conditions: "{{ battery_mode == 'hold' }}"
                    sequence: !input on_hold
                  - conditions: "{{ battery_mode == 'charge' }}"
                    sequence: !input on_charge
                  - conditions: "{{ battery_mode == 'discharge' }}"
                    sequence: !input on_discharge
                default: !input on_release
              - if: "{{ reachable }}"
                then:
                  - event: edgerule_applied
                    event_data: {command_sensor: !input command_sensor}
