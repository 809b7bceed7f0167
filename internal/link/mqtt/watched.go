package mqtt

import (
	"net"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"
)

// watchedConn fails a read when nothing has come for silence.
type watchedConn struct {
	net.Conn
	silence time.Duration
}

func (c watchedConn) Read(dst []byte) (int, error) {
	if err := c.SetReadDeadline(time.Now().Add(c.silence)); err != nil {
		return 0, err
	}
	return c.Conn.Read(dst)
}

// ping gives the broker something to hear and to answer, until conn is closed.
// Each packet is one write, so it cannot land inside one of paho's.
func ping(conn net.Conn) {
	for range time.Tick(pingInterval) {
		if packets.NewControlPacket(packets.Pingreq).Write(conn) != nil {
			return
		}
	}
}
