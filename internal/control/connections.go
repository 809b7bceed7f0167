package control

import "github.com/edgerule/edgerule/internal/link"

// connections is the state of the ways in and out, as the status last showed it.
type connections struct {
	list func() []link.Connection
	// online holds each connection by its name.
	online map[string]bool
}

// ShowConnections puts what list returns into the status, and each connection's alarm under its name.
// List is called on the controller's goroutine, and must not block. Call it before Run.
func (c *Controller) ShowConnections(list func() []link.Connection) {
	c.health.connections = connections{list: list, online: map[string]bool{}}
}

func (c connections) now() []link.Connection {
	if c.list == nil {
		return nil
	}
	return c.list()
}

// watchConnections asks for a new status when a connection has come or gone.
func (c *Controller) watchConnections() {
	online := c.health.connections.online
	for _, connection := range c.health.connections.now() {
		c.SetAlarm(connection.Name, connection.Alarm)
		if connection.Online != online[connection.Name] {
			online[connection.Name] = connection.Online
			c.health.changed = true
		}
	}
}
