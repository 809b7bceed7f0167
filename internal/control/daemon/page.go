package daemon

import (
	"log/slog"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/control/web"
	"github.com/edgerule/edgerule/internal/link"
)

// loadPage checks the [web] section, if there is one, and reads its files.
func (d *Daemon) loadPage() error {
	section := d.Config.Web
	if section.Address+section.PasswordFile+section.CertFile+section.KeyFile == "" && len(section.Hosts) == 0 {
		return nil
	}
	settings, err := section.Load()
	d.page = &settings
	return err
}

func (d *Daemon) newPage(c *control.Controller, logger *slog.Logger) (link.Connector, error) {
	if d.page == nil {
		return nil, nil
	}
	options := web.Options{Settings: *d.page, StateDir: d.Config.StateDir, Logger: logger}
	if d.Config.ID != localID {
		options.Name = d.Config.ID
	}
	page, err := web.Listen(c, options)
	if err != nil {
		return nil, d.Config.keyError("web.address", err)
	}
	return page, nil
}
