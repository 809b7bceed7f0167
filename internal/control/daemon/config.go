package daemon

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
	"github.com/edgerule/edgerule/internal/control/statedir"
	"github.com/edgerule/edgerule/internal/control/web"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/link/mapping"
	"github.com/edgerule/edgerule/internal/link/modbus"
	"github.com/edgerule/edgerule/internal/link/mqtt"
	"github.com/edgerule/edgerule/internal/link/source"
)

const (
	formatVersion = 1
	day           = 24 * time.Hour
	// localID stands in for the id where there is no broker.
	localID = "local"
	// largestKW is above any battery.
	largestKW = 1e7
)

// Config is a device's configuration file, which docs/deployment.md describes.
// Start from Defaults or Read.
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
	Web     web.Config       `toml:"web"`

	Sources map[string]source.Settings `toml:"source"`
	Modbus  map[string]modbus.Config   `toml:"modbus"`

	mapping.Config

	// dir is the file's folder.
	dir string
	// document is nil without a file.
	document *spec.Document
}

// Broker is a transport.Broker with TOML keys.
type Broker struct {
	URL          string `toml:"url"`
	Username     string `toml:"username"`
	PasswordFile string `toml:"password_file"`
	CAFile       string `toml:"ca_file"`
	CertFile     string `toml:"cert_file"`
	KeyFile      string `toml:"key_file"`
}

// Control says when a battery's setpoint may change.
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

// Read reads a configuration file. Its paths are relative to its own folder. New checks the values.
func Read(path string) (*Config, error) {
	document, err := spec.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if document.Text("kind") != "" {
		return nil, document.Locate(spec.Invalid("kind", "belongs to a spec, which is for edgerule train: this is not a device's configuration"))
	}
	// The version comes first, since it explains why a newer file has unknown keys.
	version := document.Text("version")
	if version != "" && version != strconv.Itoa(formatVersion) {
		return nil, document.Locate(spec.Invalid("version", "is %.20s, and this program reads version %d", version, formatVersion))
	}
	c := Defaults()
	if err := document.Decode(c); err != nil {
		return nil, err
	}
	c.document = document
	c.dir = filepath.Dir(path)
	c.findTokenFiles(c.dir)
	// A profile's name alone must not be enough to command an inverter.
	if len(c.Modbus) > 0 && !document.Has("shadow") {
		c.Shadow = true
	}
	files := []*string{&c.Model, &c.StateDir, &c.TrustedKeysFile, &c.Broker.PasswordFile, &c.Broker.CAFile, &c.Broker.CertFile, &c.Broker.KeyFile}
	files = append(files, &c.Web.PasswordFile, &c.Web.CertFile, &c.Web.KeyFile)
	for _, file := range files {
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

// keyError blames a key for cause. Without a file there are no keys, and it returns cause as it is.
func (c *Config) keyError(key string, cause error) error {
	if cause == nil || c.document == nil {
		return cause
	}
	return spec.Invalid(key, "cannot be used: %v", cause)
}

func (c *Config) validate() error {
	_, idErr := mqtt.NewPlain(c.ID)
	return cmp.Or(
		required("id", c.ID),
		required("model", c.Model),
		required("state_dir", c.StateDir),
		c.keyError("id", idErr),
		c.validateBroker(),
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

// validateBroker allows no broker only if there is another way in, and no section needs one.
func (c *Config) validateBroker() error {
	mapped := len(c.Inputs)+len(c.Outputs)+len(c.Keepalives) > 0 || c.HomeAssistant != nil
	switch {
	case c.Broker.URL != "":
		return c.keyError("broker", mqtt.Broker(c.Broker).Validate())
	case c.Broker != Broker{}:
		return spec.Invalid("broker.url", "is missing")
	case mapped:
		return spec.Invalid("broker.url", "is missing, and [[input]], [[output]], [[keepalive]] and [home_assistant] need a broker")
	case !c.HasInput():
		return spec.Invalid("broker.url", "is missing, and nothing else can bring the controller its readings")
	}
	return nil
}

func required(key, value string) error {
	if value == "" {
		return spec.Invalid(key, "is missing")
	}
	return nil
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
