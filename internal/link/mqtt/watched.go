package mqtt

import (
	"net"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"
)

// watchedConn fails a read when nothing has been received for idleTimeout.
type watchedConn struct {
	net.Conn
	idleTimeout time.Duration
}

func (c watchedConn) Read(dst []byte) (int, error) {
	if err := c.SetReadDeadline(time.Now().Add(c.idleTimeout)); err != nil {
		return 0, err
	}
	return c.Conn.Read(dst)
}

// ping keeps traffic flowing both ways until conn is closed.
// Each packet is one write, so it cannot land inside one of paho's.
func ping(conn net.Conn) {
	for range time.Tick(pingInterval) {
		if packets.NewControlPacket(packets.Pingreq).Write(conn) != nil {
			return
		}
	}
}
