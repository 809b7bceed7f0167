// Package modbus reads and commands inverters, chargers and heaters over Modbus TCP and RTU.
// A device is a profile of registers and writes. docs/modbus.md describes the configuration.
package modbus

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
)

const maxDevices = 32

// Config is a [modbus.NAME] section of a device's configuration. Its profile keys amend the profile that it names.
type Config struct {
	Profile
	URL string `toml:"url"`
	// Asset is the name of the asset that the device serves. Without one it serves the first battery.
	Asset       string  `toml:"asset"`
	PollSeconds float64 `toml:"poll_seconds"`
	// Skip names the profile's inputs that something else delivers.
	Skip                []string `toml:"skip"`
	ReadOnly            bool     `toml:"read_only"`
	ForceWithoutTimeout bool     `toml:"force_without_timeout"`
	FlashWritesPerDay   int      `toml:"flash_writes_per_day"`
}

// Device is a checked Config, with its profile read.
type Device struct {
	name   string
	config Config
	// profile is the named one with the configuration's amendments.
	profile  *profile
	settings lineSettings
	poll     time.Duration
	// modes is nil for a device that is only read.
	modes map[string][]step
	// inputs is set by SetUnits.
	inputs []input
}

// Devices is all of a configuration's devices, in the order of their names.
type Devices []*Device

// Load checks the [modbus.NAME] sections, and reads their profiles. A profile's path is relative to dir.
// Live says that the controller is not in shadow mode. A mistake is a spec.KeyError.
func Load(sections map[string]Config, dir string, live bool) (Devices, error) {
	if len(sections) > maxDevices {
		return nil, spec.Invalid("modbus", "may have at most %d sections", maxDevices)
	}
	var devices Devices
	for _, name := range slices.Sorted(maps.Keys(sections)) {
		d := &Device{name: name, config: sections[name]}
		if err := d.load(dir); err != nil {
			return nil, err
		}
		if live && d.lacksOptIn() {
			return nil, spec.Invalid(d.key("force_without_timeout"),
				"must be true before shadow = false: the profile knows no time-out, so the device would keep a forced power if this computer failed")
		}
		for _, other := range devices {
			if err := d.checkBeside(other); err != nil {
				return nil, err
			}
		}
		devices = append(devices, d)
	}
	return devices, nil
}

// connectionName is the device's name in the status, and its section's in the configuration.
func (d *Device) connectionName() string { return "modbus." + d.name }

func (d *Device) key(name string) string { return d.connectionName() + "." + name }

func (d *Device) load(dir string) (err error) {
	c := &d.config
	c.PollSeconds = cmp.Or(c.PollSeconds, 5)
	c.FlashWritesPerDay = cmp.Or(c.FlashWritesPerDay, 1000)
	err = cmp.Or(
		checkName(d.connectionName(), d.name),
		spec.Within(d.key("poll_seconds"), c.PollSeconds, 0.05, 20),
		spec.Within(d.key("flash_writes_per_day"), c.FlashWritesPerDay, 1, 1e6),
	)
	if err != nil {
		return err
	}
	d.poll = seconds(c.PollSeconds)
	d.profile, err = loadProfile(c.Profile, origin{section: d.connectionName()}, dir, 0)
	if err != nil {
		return err
	}
	if len(d.profile.Registers) == 0 {
		return spec.Invalid(d.key("profile"), "is missing: give one of %s, or a file", strings.Join(shippedNames(), ", "))
	}
	d.settings, err = newLineSettings(d.key("url"), c.URL, d.profile.Profile)
	if err != nil {
		return err
	}
	if err := cmp.Or(d.profile.checkReferences(), d.checkSkipped()); err != nil {
		return err
	}
	if c.ReadOnly {
		return nil
	}
	d.modes, err = d.profile.compileWrites()
	if err == nil && d.modes[modeOn] != nil && c.Asset == "" {
		return spec.Invalid(d.key("asset"), "is missing: a device that is switched on and off serves a car, a tank or solar panels")
	}
	return err
}

func checkName(key, name string) error {
	plain := strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789_-") == ""
	if !plain || name == "" || len(name) > 64 {
		return spec.Invalid(key, "needs a name of up to 64 letters, digits, _ and -")
	}
	return nil
}

func (d *Device) checkSkipped() error {
	names := append(slices.Sorted(maps.Keys(d.profile.Inputs)), loadInput)
	for _, name := range d.config.Skip {
		if !slices.Contains(names, name) {
			return spec.Invalid(d.key("skip"), "has %.40q, which is not among the profile's inputs: %s", name, strings.Join(names, ", "))
		}
	}
	return nil
}

func (d *Device) lacksOptIn() bool {
	return d.modes != nil && d.profile.DeviceTimeoutSeconds == 0 && !d.config.ForceWithoutTimeout
}

func (d *Device) checkBeside(other *Device) error {
	switch {
	case d.modes != nil && other.modes != nil && d.config.Asset == other.config.Asset:
		return spec.Invalid(d.connectionName(), "and %s would both get the same setpoint: give one an asset, or read_only = true", other.connectionName())
	case d.settings.URL == other.settings.URL && !d.settings.sameLine(other.settings):
		return spec.Invalid(d.connectionName(), "shares its line with %s, so both need the same baud, parity and stop_bits", other.connectionName())
	}
	return nil
}

func seconds(value float64) time.Duration { return time.Duration(value * float64(time.Second)) }
