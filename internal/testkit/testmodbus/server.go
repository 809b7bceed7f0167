// Package testmodbus serves a Modbus device's registers on loopback, for tests.
package testmodbus

import (
	"fmt"
	"io"
	"log"
	"maps"
	"sync"
	"testing"

	"github.com/simonvetter/modbus"

	"github.com/edgerule/edgerule/internal/testkit/testbroker"
)

// Registers holds words by their addresses. A device refuses any other address.
type Registers map[int]uint16

// Set stores words from an address on.
func (r Registers) Set(address int, words ...uint16) {
	for i, word := range words {
		r[address+i] = word
	}
}

// Server is a device whose tables and units all share one set of registers.
type Server struct {
	URL string

	mutex     sync.Mutex
	registers Registers
	writes    map[int]int
	requests  int
	onWrite   func(address int, after Registers) error
}

// Start serves registers until the test ends.
func Start(t testing.TB, registers Registers) *Server {
	t.Helper()
	s := &Server{URL: fmt.Sprint("tcp://127.0.0.1:", testbroker.FreePort(t)), registers: maps.Clone(registers), writes: map[int]int{}}
	server, err := modbus.NewServer(&modbus.ServerConfiguration{URL: s.URL, Logger: log.New(io.Discard, "", 0)}, handler{s})
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Stop() })
	return s
}

// OnWrite has check see what the registers would be after each write. It may change them, or refuse with an exception.
func (s *Server) OnWrite(check func(address int, after Registers) error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.onWrite = check
}

// Set changes registers, as the device itself would.
func (s *Server) Set(address int, words ...uint16) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.registers.Set(address, words...)
}

// Registers returns a copy of them.
func (s *Server) Registers() Registers {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return maps.Clone(s.registers)
}

// Writes counts the write requests by their first address.
func (s *Server) Writes() map[int]int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return maps.Clone(s.writes)
}

// Requests counts all requests.
func (s *Server) Requests() int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.requests
}

// serve writes any words, and then reads.
func (s *Server) serve(address, count uint16, written []uint16) ([]uint16, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.requests++
	var words []uint16
	for i := range int(count) {
		word, exists := s.registers[int(address)+i]
		if !exists {
			return nil, modbus.ErrIllegalDataAddress
		}
		words = append(words, word)
	}
	if len(written) == 0 {
		return words, nil
	}
	s.writes[int(address)]++
	after := maps.Clone(s.registers)
	after.Set(int(address), written...)
	if s.onWrite != nil {
		if err := s.onWrite(int(address), after); err != nil {
			return nil, err
		}
	}
	s.registers = after
	return written, nil
}

type handler struct{ *Server }

func (h handler) HandleHoldingRegisters(r *modbus.HoldingRegistersRequest) ([]uint16, error) {
	return h.serve(r.Addr, r.Quantity, r.Args)
}

func (h handler) HandleInputRegisters(r *modbus.InputRegistersRequest) ([]uint16, error) {
	return h.serve(r.Addr, r.Quantity, nil)
}

func (h handler) HandleCoils(r *modbus.CoilsRequest) ([]bool, error) {
	var written []uint16
	if r.IsWrite {
		written = []uint16{map[bool]uint16{true: 1}[r.Args[0]]}
	}
	words, err := h.serve(r.Addr, 1, written)
	if err != nil {
		return nil, err
	}
	return []bool{words[0] != 0}, nil
}

func (handler) HandleDiscreteInputs(*modbus.DiscreteInputsRequest) ([]bool, error) {
	return nil, modbus.ErrIllegalFunction
}
