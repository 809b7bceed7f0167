package testbroker

import (
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Proxy forwards connections from a client to a broker on loopback, and can simulate network faults.
type Proxy struct {
	port int
	// generation rises with each fault. A connection of an earlier one is broken.
	generation atomic.Int64
	silent     atomic.Bool
	// tearing cuts the next data from the broker in half, and then closes.
	tearing atomic.Bool
	// perByte is the time that each byte takes, in nanoseconds.
	perByte atomic.Int64
}

// NewProxy starts a proxy to broker, which ends with the test.
func NewProxy(t testing.TB, broker *Broker) *Proxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	p := &Proxy{port: listener.Addr().(*net.TCPAddr).Port}
	var conns []net.Conn
	var accepting sync.WaitGroup
	accepting.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", broker.Port))
			if err != nil {
				client.Close()
				continue
			}
			conns = append(conns, client, server)
			generation := p.generation.Load()
			go p.carry(client, server, generation, true)
			go p.carry(server, client, generation, false)
		}
	})
	t.Cleanup(func() {
		listener.Close()
		accepting.Wait()
		for _, conn := range conns {
			conn.Close()
		}
	})
	return p
}

func (p *Proxy) carry(dst, src net.Conn, generation int64, toClient bool) {
	buffer := make([]byte, 4<<10)
	for {
		n, err := src.Read(buffer)
		if p.generation.Load() != generation || p.silent.Load() {
			return // neither side is told
		}
		time.Sleep(time.Duration(int64(n) * p.perByte.Load()))
		if toClient && n > 8 && p.tearing.CompareAndSwap(true, false) {
			n /= 2
			err = net.ErrClosed
		}
		_, failed := dst.Write(buffer[:n])
		if failed != nil || err != nil {
			dst.Close()
			src.Close()
			return
		}
	}
}

// URL returns the proxy's address.
func (p *Proxy) URL() string { return loopbackURL(p.port) }

// Silence drops all data without closing anything, as a dead radio link does.
func (p *Proxy) Silence() {
	p.silent.Store(true)
	p.generation.Add(1)
}

// Restore lets new connections work. The silenced ones stay dead.
func (p *Proxy) Restore() {
	p.generation.Add(1)
	p.silent.Store(false)
}

// Tear closes the connection in the middle of the broker's next message.
func (p *Proxy) Tear() { p.tearing.Store(true) }

// Throttle slows the line in both directions.
func (p *Proxy) Throttle(bytesPerSecond int64) { p.perByte.Store(int64(time.Second) / bytesPerSecond) }
