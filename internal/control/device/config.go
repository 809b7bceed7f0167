// Package device reads a device's configuration, and runs a daemon as it says.
// docs/deployment.md describes the file.
package device

import (
	"cmp"
	"maps"
	"math"
	"net"
	"net/netip"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/control/daemon"
	"github.com/edgerule/edgerule/internal/control/statedir"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/energy/home"
	"github.com/edgerule/edgerule/internal/link/mqtt"
	"github.com/edgerule/edgerule/runtime/message"
)

const (
	formatVersion = 1
	day           = 24 * time.Hour
	// largestKW is above any battery.
	largestKW = 1e7
)

// Config is a device's file. Start from Defaults or Read.
type Config struct {
	Version         int    `toml:"version"`
	ID              string `toml:"id"`
	Model           string `toml:"model"`
	StateDir        string `toml:"state_dir"`
	Shadow          bool   `toml:"shadow"`
	TrustedKeysFile string `toml:"trusted_keys_file"`

	Broker  Broker           `toml:"broker"`
	Site    Site             `toml:"site"`
	Control Control          `toml:"control"`
	Log     Log              `toml:"log"`
	Ranges  map[string]Range `toml:"range"`
	Monitor Monitor          `toml:"monitor"`

	Variables     map[string]string `toml:"variables"`
	Inputs        []Input           `toml:"input"`
	Outputs       []Output          `toml:"output"`
	Keepalives    []Keepalive       `toml:"keepalive"`
	HomeAssistant *HomeAssistant    `toml:"home_assistant"`

	// document is nil without a file.
	document *spec.Document
}

// Broker is transport.Broker with its keys.
type Broker struct {
	URL          string `toml:"url"`
	Username     string `toml:"username"`
	PasswordFile string `toml:"password_file"`
	CAFile       string `toml:"ca_file"`
	CertFile     string `toml:"cert_file"`
	KeyFile      string `toml:"key_file"`
}

// Site is the limits that no model or message can widen.
type Site struct {
	ChargeKW      *float64 `toml:"charge_kw"`
	DischargeKW   *float64 `toml:"discharge_kw"`
	SocMinPercent float64  `toml:"soc_min_percent"`
	SocMaxPercent float64  `toml:"soc_max_percent"`
	home.Grid
}

// Control is how a battery is commanded.
type Control struct {
	DeadBandW        float64 `toml:"dead_band_w"`
	MinChangeSeconds int     `toml:"min_change_seconds"`
	SocMaxAgeSeconds int     `toml:"soc_max_age_seconds"`
}

// Log bounds the log of decisions.
type Log struct {
	MaxDays int `toml:"max_days"`
	MaxMiB  int `toml:"max_mib"`
}

// Range is a series' plausible values.
type Range struct {
	Min *float64 `toml:"min"`
	Max *float64 `toml:"max"`
}

// Monitor is where metrics and the health check are served. It is off without a port.
type Monitor struct {
	Port    int    `toml:"port"`
	Address string `toml:"address"`
}

// HomeAssistant turns MQTT discovery on.
type HomeAssistant struct {
	DiscoveryPrefix string `toml:"discovery_prefix"`
}

// Defaults returns the configuration of a device without a file.
func Defaults() *Config {
	return &Config{
		Version: formatVersion,
		Site:    Site{SocMaxPercent: 100},
		Control: Control{SocMaxAgeSeconds: int(control.DefaultSocMaxAge / time.Second)},
		Log:     Log{MaxDays: int(statedir.DefaultMaxAge / day), MaxMiB: statedir.DefaultMaxBytes >> 20},
		Monitor: Monitor{Address: "127.0.0.1"},
	}
}

// Read reads a file, whose paths start at its own folder. Prepare checks the values.
func Read(path string) (*Config, error) {
	document, err := spec.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if document.Text("kind") != "" {
		return nil, document.Locate(spec.Invalid("kind", "belongs to a spec, which is for edgerule train: this is not a device's configuration"))
	}
	// A newer file's unknown keys are not its mistake.
	version := document.Text("version")
	if version != "" && version != strconv.Itoa(formatVersion) {
		return nil, document.Locate(spec.Invalid("version", "is %.20s, and this program reads version %d", version, formatVersion))
	}
	c := Defaults()
	if err := document.Decode(c); err != nil {
		return nil, err
	}
	c.document = document
	for _, file := range []*string{&c.Model, &c.StateDir, &c.TrustedKeysFile, &c.Broker.PasswordFile, &c.Broker.CAFile, &c.Broker.CertFile, &c.Broker.KeyFile} {
		if *file != "" && !filepath.IsAbs(*file) {
			*file = filepath.Join(filepath.Dir(path), *file)
		}
	}
	return c, nil
}

// locate puts the file and line before an error about a key.
func (c *Config) locate(err error) error {
	if c.document == nil {
		return err
	}
	return c.document.Locate(err)
}

// about returns an error that is a key's, whatever its cause. Without a file, the cause says enough.
func (c *Config) about(key string, cause error) error {
	if cause == nil || c.document == nil {
		return cause
	}
	return spec.Invalid(key, "cannot be used: %v", cause)
}

func (c *Config) validate() error {
	for _, required := range [][2]string{{"id", c.ID}, {"model", c.Model}, {"state_dir", c.StateDir}, {"broker.url", c.Broker.URL}} {
		if required[1] == "" {
			return spec.Invalid(required[0], "is missing")
		}
	}
	_, wrongID := mqtt.NewPlain(c.ID)
	return cmp.Or(
		c.about("id", wrongID),
		c.about("broker", mqtt.Broker(c.Broker).Validate()),
		c.Site.validate(),
		spec.Within("control.dead_band_w", c.Control.DeadBandW, 0, 1000*largestKW),
		spec.Within("control.min_change_seconds", c.Control.MinChangeSeconds, 0, 3600),
		spec.Within("control.soc_max_age_seconds", c.Control.SocMaxAgeSeconds, 1, int(day/time.Second)),
		spec.Within("log.max_days", c.Log.MaxDays, 1, 36500),
		spec.Within("log.max_mib", c.Log.MaxMiB, statedir.MinBytes>>20, statedir.MaxBytes>>20),
		c.validateRanges(),
		c.Monitor.validate(),
	)
}

func (s Site) validate() error {
	err := cmp.Or(
		spec.Within("site.charge_kw", valueOr(s.ChargeKW, 0), 0, largestKW), spec.Within("site.discharge_kw", valueOr(s.DischargeKW, 0), 0, largestKW),
		spec.Within("site.soc_min_percent", s.SocMinPercent, 0, 100), spec.Within("site.soc_max_percent", s.SocMaxPercent, 0, 100),
		s.Validate("site"),
	)
	switch {
	case err != nil:
		return err
	case s.SocMaxPercent <= 1:
		return spec.Invalid("site.soc_max_percent", "is in percent, such as 90, not %v", s.SocMaxPercent)
	case s.SocMinPercent >= s.SocMaxPercent:
		return spec.Invalid("site.soc_min_percent", "must be below soc_max_percent")
	}
	return nil
}

func (s Site) limits() message.SiteLimits {
	grid := s.Limits()
	limits := message.SiteLimits{
		ImportW: grid.ImportW, ExportW: grid.ExportW,
		NoChargeFromGrid: grid.NoChargeFromGrid, NoExportFromBattery: grid.NoExportFromBattery,
		MinSocPercent: &s.SocMinPercent, MaxSocPercent: &s.SocMaxPercent,
	}
	if s.ChargeKW != nil {
		limits.ChargeW = new(1000 * *s.ChargeKW)
	}
	if s.DischargeKW != nil {
		limits.DischargeW = new(1000 * *s.DischargeKW)
	}
	return limits
}

func (c *Config) validateRanges() error {
	for _, name := range slices.Sorted(maps.Keys(c.Ranges)) {
		r := c.Ranges[name]
		if r.Min == nil || r.Max == nil || *r.Min >= *r.Max {
			return spec.Invalid("range."+name, "needs a min, and a max above it")
		}
	}
	return nil
}

func (m Monitor) validate() error {
	if _, err := netip.ParseAddr(m.Address); err != nil {
		return spec.Invalid("monitor.address", `must be an IP address without a port, such as "127.0.0.1", not %.40q`, m.Address)
	}
	return spec.Within("monitor.port", m.Port, 0, math.MaxUint16)
}

func (m Monitor) hostPort() string { return net.JoinHostPort(m.Address, strconv.Itoa(m.Port)) }

// daemon returns all of a daemon's configuration that is only copied from the file.
func (c *Config) daemon() daemon.Config {
	options := control.Options{
		StateDir: c.StateDir, Shadow: c.Shadow, Site: c.Site.limits(), Ranges: map[string]control.Range{},
		Log:       statedir.Options{MaxAge: time.Duration(c.Log.MaxDays) * day, MaxBytes: c.Log.MaxMiB << 20},
		SocMaxAge: seconds(c.Control.SocMaxAgeSeconds), DeadBandW: c.Control.DeadBandW, MinChangeInterval: seconds(c.Control.MinChangeSeconds),
	}
	for name, r := range c.Ranges {
		options.Ranges[name] = control.Range{Min: *r.Min, Max: *r.Max}
	}
	return daemon.Config{ID: c.ID, Broker: mqtt.Broker(c.Broker), Controller: options, TrustedKeysFile: c.TrustedKeysFile}
}

func seconds(count int) time.Duration { return time.Duration(count) * time.Second }

func valueOr(given *float64, otherwise float64) float64 {
	if given == nil {
		return otherwise
	}
	return *given
}
