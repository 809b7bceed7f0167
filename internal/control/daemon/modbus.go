package daemon

import (
	"errors"
	"log/slog"
	"path/filepath"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/control/statedir"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/link"
	"github.com/edgerule/edgerule/internal/link/modbus"
)

func (d *Daemon) loadModbus() (err error) {
	d.devices, err = modbus.Load(d.Config.Modbus, d.Config.dir, !d.Config.Shadow)
	return err
}

// newModbus also returns a connector for a device that has left the configuration, and is still to be released.
func (d *Daemon) newModbus(_ *control.Controller, logger *slog.Logger) (link.Connector, error) {
	d.modbus = modbus.NewConnector(d.devices, modbus.Options{
		StateDir: d.Config.StateDir,
		Logger:   logger,
		Now:      d.Mapping.Now,
		InCharge: func() bool { return d.broker == nil || d.broker.InCharge() },
	})
	if d.modbus == nil {
		return nil, nil
	}
	return d.modbus, nil
}

// ReadStateDir returns a configuration's state directory, whatever mistakes its other keys have.
func ReadStateDir(path string) (string, error) {
	document, err := spec.ReadFile(path)
	if err != nil {
		return "", err
	}
	dir := document.Text("state_dir")
	if err := required("state_dir", dir); err != nil || filepath.IsAbs(dir) {
		return dir, document.Locate(err)
	}
	return filepath.Join(filepath.Dir(path), dir), nil
}

// Release hands back the Modbus devices that a controller left under its command, and returns their names.
func Release(stateDir string) ([]string, error) {
	if statedir.InUse(stateDir) {
		return nil, errors.New("a controller is running with this state directory: stop it, which also releases its devices")
	}
	return modbus.Release(stateDir)
}
