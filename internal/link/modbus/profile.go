package modbus

import (
	"cmp"
	"embed"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/edgerule/edgerule/internal/data/spec"
)

const (
	// A profile may be based on another, up to maxDepth deep.
	maxDepth        = 4
	maxRegisters    = 128
	maxAlternatives = 8
)

//go:embed profiles/*.toml
var shipped embed.FS

// Profile describes one make of device.
type Profile struct {
	// Base is the profile that this one amends: a shipped one's name, or a path.
	Base        string `toml:"profile"`
	Description string `toml:"description"`
	// TestedOn names the hardware that the profile has run on.
	TestedOn string `toml:"tested_on"`

	UnitID              *int    `toml:"unit_id"`
	Baud                int     `toml:"baud"`
	Parity              string  `toml:"parity"`
	StopBits            int     `toml:"stop_bits"`
	ReplyTimeoutSeconds float64 `toml:"reply_timeout_seconds"`
	ConnectDelaySeconds float64 `toml:"connect_delay_seconds"`
	// WriteMultiple writes even a single register with function 16.
	WriteMultiple *bool `toml:"write_multiple"`
	// DeviceTimeoutSeconds is how long the device keeps a forced power that is not renewed, or 0 for ever.
	DeviceTimeoutSeconds int `toml:"device_timeout_seconds"`

	// Registers holds each name's alternatives. The first that the device has counts.
	Registers map[string][]Register `toml:"register"`
	Inputs    map[string]Input      `toml:"input"`
	// Writes holds each mode's steps. A step is one request, and gives a value for each of its registers.
	Writes map[string][]map[string]any `toml:"write"`
}

// profile is a Profile together with those that it is based on.
type profile struct {
	Profile
	// origins says where each entry was written, by a key such as "register.soc".
	origins map[string]origin
}

// origin is a section of the configuration, or a profile's file that the section leads to.
type origin struct {
	section  string
	document *spec.Document
}

// blame gives its place to an error about one of a profile's keys.
func (o origin) blame(err error) error {
	if err == nil {
		return nil
	}
	if o.document != nil {
		return spec.Invalid(o.section+".profile", "cannot be used: %v", o.document.Locate(err))
	}
	key, cause, _ := strings.Cut(err.Error(), " ")
	return spec.Invalid(o.section+"."+key, "%s", cause)
}

func (p *profile) invalid(entry, format string, args ...any) error {
	return p.origins[entry].blame(spec.Invalid(entry, format, args...))
}

func shippedNames() []string {
	files, _ := shipped.ReadDir("profiles") // they are embedded
	var names []string
	for _, file := range files {
		names = append(names, strings.TrimSuffix(file.Name(), ".toml"))
	}
	return names
}

// loadProfile returns top laid over the profile that it names.
func loadProfile(top Profile, from origin, dir string, depth int) (*profile, error) {
	p := &profile{origins: map[string]origin{}}
	p.Registers = map[string][]Register{}
	p.Inputs = map[string]Input{}
	p.Writes = map[string][]map[string]any{}
	if top.Base != "" {
		if depth == maxDepth {
			return nil, from.blame(spec.Invalid("profile", "is based on more than %d others, or on itself", maxDepth))
		}
		document, baseDir, err := readProfile(top.Base, dir)
		if err != nil {
			return nil, from.blame(err)
		}
		var base Profile
		if err := document.Decode(&base); err != nil {
			return nil, spec.Invalid(from.section+".profile", "cannot be used: %v", err)
		}
		p, err = loadProfile(base, origin{from.section, document}, baseDir, depth+1)
		if err != nil {
			return nil, err
		}
	}
	return p, from.blame(p.amend(top, from))
}

// readProfile also returns the folder that the profile's own paths are relative to.
func readProfile(name, dir string) (*spec.Document, string, error) {
	if !strings.ContainsAny(name, `./\`) {
		if err := spec.OneOf("profile", &name, shippedNames()...); err != nil {
			return nil, "", fmt.Errorf("%w. A file's name ends in .toml", err)
		}
		text, _ := shipped.ReadFile("profiles/" + name + ".toml") // it is embedded
		document, err := spec.Parse("the profile "+name, text)
		return document, dir, err
	}
	if !filepath.IsAbs(name) {
		name = filepath.Join(dir, name)
	}
	document, err := spec.ReadFile(name)
	if err != nil {
		return nil, "", spec.Invalid("profile", "cannot be read: %v", err)
	}
	return document, filepath.Dir(name), nil
}

func (p *profile) amend(top Profile, from origin) error {
	if err := top.checkSettings(); err != nil {
		return err
	}
	p.Description = cmp.Or(top.Description, p.Description)
	p.TestedOn = cmp.Or(top.TestedOn, p.TestedOn)
	p.UnitID = cmp.Or(top.UnitID, p.UnitID)
	p.Baud = cmp.Or(top.Baud, p.Baud)
	p.Parity = cmp.Or(top.Parity, p.Parity)
	p.StopBits = cmp.Or(top.StopBits, p.StopBits)
	p.ReplyTimeoutSeconds = cmp.Or(top.ReplyTimeoutSeconds, p.ReplyTimeoutSeconds)
	p.ConnectDelaySeconds = cmp.Or(top.ConnectDelaySeconds, p.ConnectDelaySeconds)
	p.WriteMultiple = cmp.Or(top.WriteMultiple, p.WriteMultiple)
	p.DeviceTimeoutSeconds = cmp.Or(top.DeviceTimeoutSeconds, p.DeviceTimeoutSeconds)
	for name, in := range top.Inputs {
		p.Inputs[name] = in
		p.origins["input."+name] = from
	}
	for mode, steps := range top.Writes {
		p.Writes[mode] = steps
		p.origins["write."+mode] = from
	}
	for _, name := range slices.Sorted(maps.Keys(top.Registers)) {
		if err := p.amendRegister(name, top.Registers[name]); err != nil {
			return err
		}
		p.origins["register."+name] = from
	}
	if len(p.Registers) > maxRegisters || len(p.Inputs) > maxRegisters {
		return spec.Invalid("register", "and input may each have at most %d sections", maxRegisters)
	}
	return nil
}

func (p *Profile) checkSettings() error {
	if p.Parity != "" {
		if err := spec.OneOf("parity", &p.Parity, "none", "even", "odd"); err != nil {
			return err
		}
	}
	if p.Baud != 0 && !slices.Contains(baudRates, p.Baud) {
		return spec.Invalid("baud", "must be one of %v", baudRates)
	}
	return cmp.Or(
		spec.Within("unit_id", spec.Or(p.UnitID, 1), 0, 255),
		spec.Within("stop_bits", cmp.Or(p.StopBits, 1), 1, 2),
		spec.Within("reply_timeout_seconds", cmp.Or(p.ReplyTimeoutSeconds, 1), 0.05, 10),
		spec.Within("connect_delay_seconds", p.ConnectDelaySeconds, 0, 5),
		spec.Within("device_timeout_seconds", cmp.Or(p.DeviceTimeoutSeconds, 60), 15, 3600),
	)
}

// amendRegister replaces a register. An entry without an address only changes how the existing one is reached and counted.
func (p *profile) amendRegister(name string, alternatives []Register) error {
	key := "register." + name
	if err := checkName(key, name); err != nil {
		return err
	}
	if len(alternatives) == 1 && alternatives[0].Address == nil && p.Registers[name] != nil {
		top := alternatives[0]
		if !top.onlyAdjusts() {
			return spec.Invalid(key, "needs an address, unless it only changes unit_id, scale, sign or flash")
		}
		alternatives = slices.Clone(p.Registers[name])
		for i := range alternatives {
			alternatives[i].adjust(top)
		}
	}
	if len(alternatives) == 0 || len(alternatives) > maxAlternatives {
		return spec.Invalid(key, "needs from 1 to %d entries", maxAlternatives)
	}
	for i := range alternatives {
		entryKey := key
		if len(alternatives) > 1 {
			entryKey = fmt.Sprintf("%s.%d", key, i+1)
		}
		if err := alternatives[i].complete(entryKey); err != nil {
			return err
		}
	}
	p.Registers[name] = alternatives
	return nil
}

// checkReferences checks the names of registers that other registers and the inputs use.
func (p *profile) checkReferences() error {
	for _, name := range slices.Sorted(maps.Keys(p.Registers)) {
		for _, r := range p.Registers[name] {
			for _, other := range []string{r.PercentOf, r.Max} {
				if other == "" {
					continue
				}
				if err := p.checkReadable("register."+name, other); err != nil {
					return err
				}
				if slices.ContainsFunc(p.Registers[other], func(r Register) bool { return r.PercentOf != "" }) {
					return p.invalid("register."+name, "refers to %s, which is itself a percentage", other)
				}
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.Inputs)) {
		in := p.Inputs[name]
		if len(in.registers()) == 0 || len(in.registers()) > maxRegisters {
			return p.invalid("input."+name, "needs from 1 to %d registers under add or subtract", maxRegisters)
		}
		for _, register := range in.registers() {
			if err := p.checkReadable("input."+name, register); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *profile) checkKnown(entry, register string) error {
	if p.Registers[register] == nil {
		return p.invalid(entry, "names the register %.40q, which the profile lacks; the nearest is %s", register, spec.Nearest(register, slices.Sorted(maps.Keys(p.Registers))))
	}
	return nil
}

func (p *profile) checkReadable(entry, register string) error {
	if slices.ContainsFunc(p.Registers[register], func(r Register) bool { return r.WriteOnly }) {
		return p.invalid(entry, "needs the value of %s, which is write_only", register)
	}
	return p.checkKnown(entry, register)
}
