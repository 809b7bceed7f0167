blueprint:
  name: edgerule asset
  description: >-
    Connects a car's charger, a water heater, a solar inverter or a further battery to edgeruled.
    It publishes the asset's sensors, and runs your actions when its setpoint changes. They get the
    variables `power_w` and, for a charger, `current_a`. Make one automation for each asset.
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
    asset:
      name: Asset
      description: Its name in the model's spec, such as car, tank or solar.
      selector:
        text:
    command_sensor:
      name: Command sensor
      description: The asset's own, such as "Car command" of the edgerule device. For an asset that is only watched, take any sensor of that device.
      selector:
        entity:
          filter: {integration: mqtt, domain: sensor}
    sensors:
      name: Sensors
      description: Fill in those that the asset has.
      input:
        power:
          name: Power
          description: What a charger or a heater draws, what solar panels give, or what a battery discharges. In W, kW or MW.
          default: ""
          selector:
            entity:
              filter: {domain: sensor, device_class: power}
        soc:
          name: State of charge
          default: ""
          selector:
            entity:
              filter: {domain: sensor}
        temperature:
          name: Water temperature
          description: In °C or °F.
          default: ""
          selector:
            entity:
              filter: {domain: sensor, device_class: temperature}
        plugged:
          name: Plugged in
          description: A binary sensor, or the charger's status.
          default: []
          selector:
            entity:
        unplugged_states:
          name: States without a car
          description: Any other state of that sensor means that the car is plugged in.
          default: ["off", disconnected, unplugged, not_connected, available, a]
          selector:
            text:
              multiple: true
    need:
      name: The car's need
      description: Optional helpers that replace the spec's schedule. They are sent when either changes, and when the car is plugged in.
      input:
        departure:
          name: Departure
          description: A helper with a time, or with a date and a time.
          default: []
          selector:
            entity:
              filter: {domain: input_datetime}
        amount:
          name: Charge at departure
          description: A number helper. With the unit % it is the state of charge to reach, and otherwise the kWh to add.
          default: []
          selector:
            entity:
              filter: {domain: [input_number, number]}
    device:
      name: Actions
      description: Leave these empty while edgeruled is in shadow mode.
      input:
        on_start:
          name: "On"
          description: Charge or heat at `power_w` or `current_a`, or limit the solar power to `power_w`. A battery's `power_w` is positive for a discharge.
          default: []
          selector:
            action:
        on_stop:
          name: "Off"
          description: Stop charging or heating, lift the solar limit, or hold the battery.
          default: []
          selector:
            action:
        on_release:
          name: Hand back
          description: >-
            Let the charger charge at full current, the heater follow its own thermostat, or the panels give
            all that they may. It runs when edgeruled stops, or is silent for 30 s.
          default: []
          selector:
            action:
        phases:
          name: Phases
          description: The number on which the car charges, for `current_a`.
          default: 3
          selector:
            number: {min: 1, max: 3}
        volts:
          name: Voltage
          default: 230
          selector:
            number: {min: 100, max: 1000, unit_of_measurement: V}
        repeat_command:
          name: Repeat every 10 s
          description: For a device that returns to its own mode unless commands are repeated. Leave it off if yours writes each command to flash.
          default: false
          selector:
            boolean:
        retry_seconds:
          name: Retry after
          description: An action that has failed, or not finished within this time, is run again.
          default: 30
          selector:
            number: {min: 5, max: 90, unit_of_measurement: s}
        device_entity:
          name: An entity that the actions set
          description: While it is unavailable, the actions count as failed. Left empty, the power sensor stands in for it.
          default: ""
          selector:
            entity:

mode: queued
max: 20

variables:
  controller_id: !input controller_id
  asset: !input asset
  command_sensor: !input command_sensor
  repeat_command: !input repeat_command
  device_entity: !input device_entity
  phases: !input phases
  volts: !input volts
  unplugged_states: !input unplugged_states
  departure: !input departure
  amount: !input amount
  readings:
    power: !input power
    soc: !input soc
    temperature: !input temperature
    plugged: !input plugged

triggers:
  - {id: command, trigger: state, entity_id: !input command_sensor, to: null}
  - {id: tick, trigger: time_pattern, seconds: "/10"}
  - {id: retry, trigger: event, event_type: edgerule_retry, event_data: {command_sensor: !input command_sensor}}
  - {id: need, trigger: state, entity_id: !input departure, not_from: [unavailable], not_to: [unavailable]}
  - {id: need, trigger: state, entity_id: !input amount, not_from: [unavailable], not_to: [unavailable]}
  - {id: plugged, trigger: state, entity_id: !input plugged, to: null}
  - {id: start, trigger: homeassistant, event: start}
  - {id: start, trigger: event, event_type: automation_reloaded}

actions:
  # The state is read now, since this run may have waited behind others.
  - variables:
      cause: "{{ trigger.id | default('start') }}"
      command: "{{ (states(command_sensor).split() + [0, 0])[:2] }}"
  - variables:
      asset_mode: "{{ command[0] if command[0] in ['on', 'off'] else 'release' }}"
      power_w: "{{ command[1] | int(0) }}"
      # A charger that is sold as 11 or 22 kW takes 16 or 32 A, which is slightly more.
      current_a: "{{ (command[1] | int(0) | abs / volts / phases + 0.15) | int }}"
  - variables:
      repeats: "{{ repeat_command and asset_mode != 'release' }}"

  # The need goes first, since a car that arrives without one starts to charge at once.
  - alias: Send the car's need
    if: >-
      {% set away = unplugged_states | map('lower') | list %}
      {% set arrived = cause == 'plugged' and trigger.from_state is not none
        and trigger.from_state.state | lower in away and states(readings.plugged) | lower not in away %}
      {{ (cause == 'need' or arrived) and departure != [] and amount != [] }}
    then:
      - action: mqtt.publish
        continue_on_error: true
        data:
          topic: "edgerule/{{ controller_id }}/set/{{ asset }}/need"
          payload: >-
            {% set state = states(departure) %}
            {% if '-' in state %}
            {% set leave = as_local(as_datetime(state)) %}
            {% else %}
            {% set leave = today_at(state) + timedelta(days=1 if today_at(state) <= now() else 0) %}
            {% endif %}
            {% set key = 'soc_percent' if state_attr(amount, 'unit_of_measurement') == '%' else 'energy_kwh' %}
            {{ {key: states(amount) | float, 'leave': leave.isoformat()} | to_json if leave > now() else 'none' }}

  - alias: Publish the sensors
    if: "{{ cause in ['tick', 'start', 'plugged'] }}"
    then:
      - repeat:
          for_each: "{{ readings.items() | selectattr('1') | map('first') | list }}"
          sequence:
            - action: mqtt.publish
              continue_on_error: true
              data:
                topic: "edgerule/{{ controller_id }}/in/{{ asset }}/{{ repeat.item }}"
                payload: >-
                  {% set state = states(readings[repeat.item]) %}
                  {% set unit = state_attr(readings[repeat.item], 'unit_of_measurement') %}
                  {% if repeat.item == 'plugged' and state not in ['unavailable', 'unknown'] %}
                  {{ 0 if state | lower in unplugged_states | map('lower') else 1 }}
                  {% elif not is_number(state) %}
                  unavailable
                  {% elif unit == '°F' %}
                  {{ ((state | float - 32) / 1.8) | round(2) }}
                  {% else %}
                  {{ (state | float * {'kW': 1000, 'MW': 1000000}.get(unit, 1)) | round(3) }}
                  {% endif %}

  # An action that fails ends its branch, and continue_on_error ignores only some kinds of error.
  # So the other branch waits for word that the action succeeded, and otherwise starts a new run.
  - alias: Apply the setpoint
    if: "{{ cause in ['command', 'retry', 'start'] or cause == 'tick' and repeats }}"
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
                  reachable: "{{ not (device_entity or readings.power) or states(device_entity or readings.power) != 'unavailable' }}"
              - choose:
                  - conditions: "{{ asset_mode == 'on' }}"
                    sequence: !input on_start
                  - conditions: "{{ asset_mode == 'off' }}"
                    sequence: !input on_stop
                default: !input on_release
              - if: "{{ reachable }}"
                then:
                  - event: edgerule_applied
                    event_data: {command_sensor: !input command_sensor}
