package driver

import (
	"errors"
	"fmt"
	"time"

	"github.com/edgerule/edgerule/internal/control/input"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/energy/asset"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/runtime/message"
)

// assetSettings is what the operator and the device have asked for one asset.
type assetSettings struct {
	asset.Orders
	Override   *protocol.Override `json:"override,omitempty"`
	LimitW     *float64           `json:"limit_w,omitempty"`
	LimitUntil time.Time          `json:"limit_until,omitzero"`
}

func (d *Driver) setAssetSettings(a *drivenAsset, settings assetSettings) {
	if d.asked.Assets == nil {
		d.asked.Assets = map[string]assetSettings{}
	}
	d.asked.Assets[a.info.Name] = settings
	if settings == (assetSettings{}) {
		delete(d.asked.Assets, a.info.Name)
	}
	d.settingsChanged()
}

// assetOverride returns the one in force, or nil. One that has ended is dropped, so that a clock which is set back cannot revive it.
func (d *Driver) assetOverride(a *drivenAsset) *protocol.Override {
	settings := d.asked.Assets[a.info.Name]
	override := settings.Override
	if override == nil || d.now.Doubt != "" {
		return nil
	}
	if d.now.Before(override.Until) && override.Until.Sub(d.now.Time) <= maxOverride {
		return override
	}
	settings.Override = nil
	d.setAssetSettings(a, settings)
	return nil
}

// receiveOrder has change apply a command to an asset's settings.
func (d *Driver) receiveOrder(a *drivenAsset, m message.Message, change func(*assetSettings) error) error {
	switch {
	case len(m.Payload) == 0:
		return nil // a retained command is being cleared
	case m.Retained:
		return input.ErrRetained
	case d.now.Doubt != "":
		return fmt.Errorf("this command needs the time, and %s", d.now.Doubt)
	}
	// What has happened so far, such as an unplugging, must not undo the command.
	d.reckon()
	d.observe(a)
	settings := d.asked.Assets[a.info.Name]
	if err := change(&settings); err != nil {
		return err
	}
	d.setAssetSettings(a, settings)
	return nil
}

func (d *Driver) receiveAssetOverride(a *drivenAsset, m message.Message) error {
	return d.receiveOrder(a, m, func(settings *assetSettings) error {
		if !a.info.Controlled {
			return errors.New("something else controls " + a.info.Name)
		}
		if input.Word(m.Payload) == "none" {
			settings.Override = nil
			return nil
		}
		override, err := parseOverride(m.Payload, d.now.Time)
		settings.Override = &override
		return err
	})
}

func (d *Driver) receiveChargeNow(a *drivenAsset, m message.Message) error {
	return d.receiveOrder(a, m, func(settings *assetSettings) error {
		if !a.info.Controlled {
			return errors.New("something else controls " + a.info.Name)
		}
		on, err := input.ParseSwitch(m.Payload)
		settings.ChargeNowUntil = time.Time{}
		if on {
			settings.ChargeNowUntil = d.now.Add(maxOverride).UTC().Truncate(time.Second)
		}
		return err
	})
}

func (d *Driver) receiveNeed(a *drivenAsset, m message.Message) error {
	return d.receiveOrder(a, m, func(settings *assetSettings) error {
		if input.Word(m.Payload) == "none" {
			settings.Need = nil
			return nil
		}
		need, err := parseNeed(m.Payload, d.now.Time)
		if err != nil {
			return err
		}
		if need.SocPercent != nil && !a.info.HasCapacity {
			return errors.New(`a "soc_percent" needs the car's capacity_kwh in the spec`)
		}
		settings.Need = &need
		a.memory.NeedFromKWh = a.memory.TakenKWh
		return nil
	})
}

func parseNeed(payload []byte, now time.Time) (message.Need, error) {
	const mostKWh = 2000
	var given struct {
		EnergyKWh  *float64 `json:"energy_kwh"`
		SocPercent *float64 `json:"soc_percent"`
		Leave      string   `json:"leave"`
	}
	if err := input.ParseObject(payload, &given, true); err != nil {
		return message.Need{}, err
	}
	if given.Leave == "" {
		return message.Need{}, errors.New(`a need has a "leave", and an "energy_kwh" or a "soc_percent"`)
	}
	leave, err := input.ParseTime("leave", given.Leave)
	energy, percent := spec.Or(given.EnergyKWh, 0), spec.Or(given.SocPercent, 0)
	switch {
	case err != nil:
	case !leave.After(now) || leave.Sub(now) > protocol.MaxAhead:
		err = fmt.Errorf("the car must leave within the next %.0f days", protocol.MaxAhead.Hours()/24)
	case energy < 0 || energy > mostKWh:
		err = fmt.Errorf("a need is from 0 to %d kWh, not %v", mostKWh, energy)
	case percent < 0 || percent > 100:
		err = fmt.Errorf("a state of charge is from 0 to 100 %%, not %v", percent)
	}
	return message.Need{EnergyKWh: given.EnergyKWh, SocPercent: given.SocPercent, Leave: leave.UTC().Truncate(time.Second)}, err
}

// receiveAssetLimit takes a retained limit too, and keeps the last through a sensor's silence, since a limit only narrows.
func (d *Driver) receiveAssetLimit(a *drivenAsset, m message.Message) error {
	value, until, err := parseLimit(m, *d.now)
	if errors.Is(err, input.ErrNoValue) {
		return nil
	}
	if err != nil {
		return err
	}
	settings := d.asked.Assets[a.info.Name]
	if (value == nil) == (settings.LimitW == nil) && spec.Or(value, 0) == spec.Or(settings.LimitW, 0) && until.Equal(settings.LimitUntil) {
		return nil
	}
	settings.LimitW = value
	settings.LimitUntil = until
	d.setAssetSettings(a, settings)
	return nil
}
