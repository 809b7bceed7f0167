blueprint:
  name: edgerule prices
  description: >-
    Publishes prices and a solar forecast to edgeruled every 15 minutes. It is separate from the
    inverter's automation, so that no command waits for a price service. It reads the lists in the
    attributes of Nord Pool, Energi Data Service, ENTSO-e, EPEX Spot and Octopus Energy entities.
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
    currency:
      name: Currency
      description: The one in the prices' units in edgeruled.toml, such as EUR. Prices in another currency are not published.
      selector:
        text:
    spot:
      name: Spot price
      description: The market's price, to which the model adds tax and charges. Give the integration or sensors, not both.
      input:
        nordpool_entry:
          name: Nord Pool integration
          description: Home Assistant's own, set up for one area.
          default: ""
          selector:
            config_entry:
              integration: nordpool
        spot_sensors:
          name: Spot price sensors
          description: They must include no charges.
          default: []
          selector: &entities
            entity:
              multiple: true
              filter: {domain: [sensor, event]}
        spot_vat_percent:
          name: VAT in the spot price sensors
          description: >-
            Needed with sensors, since they do not say: 0 if they have none. It is subtracted, so that
            the model does not add it twice. The Nord Pool and Energi Data Service sensors usually include it.
          default: null
          selector:
            number: {min: 0, max: 50, step: 0.1, mode: box, unit_of_measurement: "%"}
    tariff:
      name: Full prices
      description: For a model that reads import_price or export_price. Enable the same input in edgeruled.toml.
      input:
        import_sensors:
          name: Import price
          description: The full price that you pay for a kWh. For Octopus, the events for the current and the next day's rates.
          default: []
          selector: *entities
        export_sensors:
          name: Export price
          description: The full price that you receive for a kWh.
          default: []
          selector: *entities
    solar_sensors:
      name: Solar forecast
      description: Today's and tomorrow's sensors of Solcast or Open-Meteo Solar Forecast. Several roofs are added up.
      default: []
      selector: *entities

# The next run cancels a call that hangs.
mode: restart

variables:
  controller_id: !input controller_id
  currency_text: !input currency
  currency: "{{ currency_text | trim | upper }}"
  nordpool_entry: !input nordpool_entry
  spot_vat_percent: !input spot_vat_percent
  # The keys are the last level of each topic.
  sources:
    prices: !input spot_sensors
    import_price: !input import_sensors
    export_price: !input export_sensors
    solar_forecast: !input solar_sensors

triggers:
  - {id: prices, trigger: time_pattern, minutes: "/15", seconds: 35}
  - {id: start, trigger: homeassistant, event: start}
  - {id: start, trigger: event, event_type: automation_reloaded}

actions:
  - alias: Publish the sensors' lists
    repeat:
      for_each: "{{ sources.items() | selectattr('1') | map('first') | list }}"
      sequence:
        - variables:
            # In the currency per kWh.
            prices: >-
              {% set found = namespace(slots=[], problem='') %}
              {% set vat_percent = spot_vat_percent if repeat.item == 'prices' else 0 %}
              {% set units_of_keys = {'value_inc_vat': 'GBP/kWh', 'price_eur_per_mwh': 'EUR/MWh', 'price_ct_per_kwh': 'ct/kWh'} %}
              {% set value_keys = ['value', 'price', 'price_per_kwh'] + units_of_keys | list %}
              {% for entity in sources[repeat.item] if repeat.item != 'solar_forecast' %}
                {% set entries = (state_attr(entity, 'raw_today') or []) + (state_attr(entity, 'raw_tomorrow') or [])
                   or state_attr(entity, 'prices') or state_attr(entity, 'data') or state_attr(entity, 'rates') or [] %}
                {% for entry in entries if entry is mapping %}
                  {% set key = value_keys | select('in', entry) | first | default('value') %}
                  {% set unit = units_of_keys.get(key) or state_attr(entity, 'unit_of_measurement') or '' %}
                  {% set money, _, energy = unit.replace(' ', '').upper().partition('/') %}
                  {% set kwh = {'WH': 0.001, 'KWH': 1, 'MWH': 1000}.get(energy) %}
                  {% set in_cents = money in ['C', 'CT', 'CENT', 'CENTS', '¢', 'P', 'ØRE', 'ÖRE'] %}
                  {% set named = {'€': 'EUR', '£': 'GBP', '$': currency, 'KR': currency}.get(money, money) %}
                  {% set its_currency = state_attr(entity, 'currency') or (currency if in_cents else named) %}
                  {% set start = entry.get('start') or entry.get('start_time') or entry.get('hour') or entry.get('time') %}
                  {% set end = entry.get('end') or entry.get('end_time') %}
                  {% if not is_number(vat_percent) %}
                    {% set found.problem = 'Say in the automation how much VAT ' ~ entity ~ ' includes, or 0.' %}
                  {% elif not kwh or its_currency != currency or not in_cents and named != currency %}
                    {% set found.problem = entity ~ ' is in "' ~ unit ~ '", which is not known to be ' ~ currency ~ ' or its cents per Wh, kWh or MWh.' %}
                  {% elif start and is_number(entry.get(key)) %}
                    {% set value = entry[key] | float / kwh / (100 if in_cents else 1) / (1 + vat_percent | float / 100) %}
                    {% set slot = {'start': as_datetime(start | string).isoformat(), 'value': value | round(8)} %}
                    {% set found.slots = found.slots + [dict(slot, end=as_datetime(end | string).isoformat()) if end else slot] %}
                  {% endif %}
                {% endfor %}
              {% endfor %}
              {{ {'slots': found.slots, 'problem': found.problem} }}
            # In watts. Solcast has the mean kW of each half hour, and Open-Meteo the Wh of the hour from each time on.
            forecast: >-
              {% set found = namespace(roofs=[], slots=[]) %}
              {% for entity in sources[repeat.item] if repeat.item == 'solar_forecast' %}
                {% for entry in state_attr(entity, 'detailedForecast') or [] %}
                  {% set found.roofs = found.roofs + [(as_datetime(entry.period_start | string).isoformat(), 1000 * entry.pv_estimate)] %}
                {% endfor %}
                {% set found.roofs = found.roofs + (state_attr(entity, 'wh_period') or {}).items() | list %}
              {% endfor %}
              {% for start, roofs in found.roofs | groupby('0') %}
                {% set found.slots = found.slots + [{'start': start, 'value': roofs | sum(attribute='1') | round(1)}] %}
              {% endfor %}
              {{ found.slots }}
        - variables:
            slots: "{{ prices.slots + forecast }}"
            notification: "edgerule_{{ controller_id }}_{{ repeat.item }}"
        - if: "{{ slots | count > 0 and not prices.problem }}"
          then:
            - action: mqtt.publish
              continue_on_error: true
              data:
                topic: "edgerule/{{ controller_id }}/ha/{{ repeat.item }}"
                payload: "{{ slots | to_json }}"
                retain: true
            - action: persistent_notification.dismiss
              data:
                notification_id: "{{ notification }}"
          else:
            - action: persistent_notification.create
              data:
                notification_id: "{{ notification }}"
                title: "edgerule gets no {{ repeat.item | replace('_', ' ') }}"
                message: "{{ prices.problem or 'No list of values is in the attributes of ' ~ sources[repeat.item] | join(', ') ~ '.' }}"

  - alias: Publish Nord Pool's prices
    if: "{{ nordpool_entry != '' }}"
    then:
      - action: nordpool.get_prices_for_date
        continue_on_error: true
        data:
          config_entry: "{{ nordpool_entry }}"
          currency: "{{ currency }}"
          date: "{{ now().date() }}"
        response_variable: today
      - action: nordpool.get_prices_for_date
        continue_on_error: true
        data:
          config_entry: "{{ nordpool_entry }}"
          currency: "{{ currency }}"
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
