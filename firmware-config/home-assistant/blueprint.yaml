blueprint:
  name: edgerule
  description: >-
    Publishes your sensors and prices to edgeruled, and runs your inverter's actions when its
    setpoint changes. To follow the load, they get the variable `grid_target_w` (positive imports).
    In the other modes they get `charge_w`, `discharge_w` and `power_w` (positive discharges).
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
          selector:
            entity:
              filter: {domain: sensor}
        load:
          name: Load
          description: The house's consumption, without the battery and without solar power taken off.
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
    prices:
      name: Prices
      description: Give one of the two, or neither if the model has a time-of-use tariff.
      input:
        nordpool_entry:
          name: Nord Pool integration
          description: Home Assistant's own, set up for one area.
          default: ""
          selector:
            config_entry:
              integration: nordpool
        price_sensor:
          name: Price sensor
          description: A sensor whose attributes raw_today and raw_tomorrow list start, end and value.
          default: ""
          selector:
            entity:
              filter: {domain: sensor}
    inverter:
      name: Inverter
      description: Leave these empty while edgeruled is in shadow mode.
      input:
        on_follow_load:
          name: Follow the load
          description: Have the battery keep the grid at `grid_target_w`.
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
          description: For an inverter that reverts without it. Leave it off if yours writes each command to flash.
          default: false
          selector:
            boolean:

mode: queued
max: 20

variables:
  controller_id: !input controller_id
  command_sensor: !input command_sensor
  repeat_command: !input repeat_command
  nordpool_entry: !input nordpool_entry
  price_sensor: !input price_sensor
  readings:
    soc: !input soc
    load: !input load
    solar: !input solar
    battery_power: !input battery_power
    grid_power: !input grid_power

triggers:
  - {id: command, trigger: state, entity_id: !input command_sensor, to: null}
  - {id: tick, trigger: time_pattern, seconds: "/10"}
  - {id: prices, trigger: time_pattern, minutes: "/15", seconds: 35}
  - {id: start, trigger: homeassistant, event: start}
  - {id: start, trigger: event, event_type: automation_reloaded}

actions:
  # The state is read now, since this run may have waited behind others.
  - variables:
      cause: "{{ trigger.id | default('start') }}"
      command: "{{ (states(command_sensor).split() + [0, 0])[:3] }}"
  - variables:
      battery_mode: "{{ command[0] if command[0] in ['follow_load', 'hold', 'charge', 'discharge'] else 'release' }}"
      power_w: "{{ command[1] | int }}"
      charge_w: "{{ [0 - command[1] | int, 0] | max }}"
      discharge_w: "{{ [command[1] | int, 0] | max }}"
      grid_target_w: "{{ command[2] | int }}"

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

  - alias: Apply the setpoint
    if: "{{ cause in ['command', 'start'] or cause == 'tick' and repeat_command and battery_mode != 'release' }}"
    then:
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

  - alias: Publish Nord Pool's prices
    if: "{{ cause in ['prices', 'start'] and nordpool_entry != '' }}"
    then:
      - action: nordpool.get_prices_for_date
        continue_on_error: true
        data:
          config_entry: "{{ nordpool_entry }}"
          date: "{{ now().date() }}"
        response_variable: today
      - action: nordpool.get_prices_for_date
        continue_on_error: true
        data:
          config_entry: "{{ nordpool_entry }}"
          date: "{{ now().date() + timedelta(days=1) }}"
        response_variable: tomorrow
      - variables:
          slots: >-
            {{ (today | default({})).values() | first | default([])
               + (tomorrow | default({})).values() | first | default([]) }}
      - if: "{{ slots | count > 0 }}"
        then:
          - action: mqtt.publish
            data:
              topic: "edgerule/{{ controller_id }}/ha/nordpool"
              payload: "{{ slots | to_json }}"
              retain: true

  - alias: Publish the price sensor's prices
    if: "{{ cause in ['prices', 'start'] and price_sensor != '' and (state_attr(price_sensor, 'raw_today') or []) | count > 0 }}"
    then:
      - action: mqtt.publish
        data:
          topic: "edgerule/{{ controller_id }}/ha/prices"
          payload: >-
            {% set all = namespace(slots=[]) %}
            {% for slot in state_attr(price_sensor, 'raw_today') + (state_attr(price_sensor, 'raw_tomorrow') or []) if is_number(slot.value) %}
            {% set all.slots = all.slots + [{'start': as_datetime(slot.start).isoformat(), 'end': as_datetime(slot.end).isoformat(), 'value': slot.value}] %}
            {% endfor %}
            {{ all.slots | to_json }}
          retain: true
