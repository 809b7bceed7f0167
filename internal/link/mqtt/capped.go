package mqtt

import (
	"bufio"
	"encoding/binary"
	"errors"
	"net"

	"github.com/edgerule/edgerule/runtime/message"
)

// maxPacket has room for the longest topic and for one byte more than a payload may have.
const maxPacket = 2 + 1<<16 + 2 + message.MaxPayload + 1

// cappedConn truncates each MQTT packet to maxPacket. The receiver can then
// report an oversized payload without holding it in memory. Closing the connection
// instead would let one retained message keep a controller off its broker for good.
type cappedConn struct {
	net.Conn
	in *bufio.Reader
	// Of the current packet, header and then pass bytes are still to be read, and skip bytes to be skipped.
	header     []byte
	pass, skip int
	buffer     [1 + binary.MaxVarintLen32]byte
}

func newCappedConn(conn net.Conn) *cappedConn {
	return &cappedConn{Conn: conn, in: bufio.NewReader(conn)}
}

func (c *cappedConn) Read(dst []byte) (n int, err error) {
	if len(c.header) == 0 && c.pass == 0 {
		if err := c.nextPacket(); err != nil {
			return 0, err
		}
	}
	if len(c.header) > 0 {
		n = copy(dst, c.header)
		c.header = c.header[n:]
		return n, nil
	}
	n, err = c.in.Read(dst[:min(len(dst), c.pass)])
	c.pass -= n
	return n, err
}

func (c *cappedConn) nextPacket() (err error) {
	_, err = c.in.Discard(c.skip)
	if err != nil {
		return err
	}
	c.buffer[0], err = c.in.ReadByte()
	if err != nil {
		return err
	}
	length, err := binary.ReadUvarint(c.in) // MQTT's Remaining Length has the same encoding
	if err != nil {
		return err
	}
	if length >= 1<<28 {
		return errors.New("the broker sent something that is not MQTT")
	}
	c.pass = min(int(length), maxPacket)
	c.skip = int(length) - c.pass
	c.header = binary.AppendUvarint(c.buffer[:1], uint64(c.pass))
	return nil
}
