package modbus

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/simonvetter/modbus"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/support/safetext"
)

var baudRates = []int{1200, 2400, 4800, 9600, 19200, 38400, 57600, 115200}

// lineSettings is all that is needed to reach a device. The state directory keeps it with a release.
type lineSettings struct {
	URL           string        `json:"url"`
	Baud          int           `json:"baud"`
	Parity        string        `json:"parity"`
	StopBits      int           `json:"stop_bits"`
	ReplyTimeout  time.Duration `json:"reply_timeout_ns"`
	ConnectDelay  time.Duration `json:"connect_delay_ns,omitempty"`
	WriteMultiple bool          `json:"write_multiple,omitempty"`
}

func newLineSettings(key, url string, p Profile) (lineSettings, error) {
	settings := lineSettings{
		Baud:          cmp.Or(p.Baud, 9600),
		Parity:        cmp.Or(p.Parity, "none"),
		StopBits:      cmp.Or(p.StopBits, 1),
		ReplyTimeout:  seconds(cmp.Or(p.ReplyTimeoutSeconds, 2)),
		ConnectDelay:  seconds(p.ConnectDelaySeconds),
		WriteMultiple: spec.Or(p.WriteMultiple, false),
	}
	scheme, target, _ := strings.Cut(strings.TrimSpace(url), "://")
	scheme = strings.ToLower(scheme)
	target = strings.TrimSuffix(target, "/")
	settings.URL = scheme + "://" + target
	switch {
	case url == "":
		return settings, spec.Invalid(key, "is missing")
	case scheme == "rtu" && strings.HasPrefix(target, "/"):
	case (scheme == "tcp" || scheme == "rtuovertcp") && isHostPort(target):
	default:
		return settings, spec.Invalid(key, "must be such as tcp://HOST:502, rtu:///dev/ttyUSB0 or rtuovertcp://HOST:PORT, not %.60q", safetext.WithoutPasswords(url))
	}
	return settings, nil
}

func isHostPort(text string) bool {
	host, portText, err := net.SplitHostPort(text)
	port, portErr := strconv.ParseUint(portText, 10, 16)
	return err == nil && portErr == nil && port != 0 && host != "" && !strings.ContainsAny(host, "@/ ")
}

func (s lineSettings) sameLine(other lineSettings) bool {
	return !strings.HasPrefix(s.URL, "rtu:") || s.Baud == other.Baud && s.Parity == other.Parity && s.StopBits == other.StopBits
}

// location is where a request goes.
type location struct {
	UnitID  uint8  `json:"unit_id"`
	Table   string `json:"table"`
	Address uint16 `json:"address"`
}

// line is a connection or a serial port. All devices with its URL share it, since many accept only one connection.
type line struct {
	// Mutex is held for each run of requests.
	sync.Mutex
	settings lineSettings
	// client is nil while the line is closed.
	client *modbus.ModbusClient
	// unanswered says that a reply to an earlier request may still come.
	unanswered bool
}

// lines holds the lines by their URLs.
type lines map[string]*line

func (all lines) get(settings lineSettings) *line {
	l := all[settings.URL]
	if l == nil {
		l = &line{settings: settings}
		all[settings.URL] = l
	}
	l.settings.ReplyTimeout = max(l.settings.ReplyTimeout, settings.ReplyTimeout)
	l.settings.ConnectDelay = max(l.settings.ConnectDelay, settings.ConnectDelay)
	return l
}

func (l *line) open() error {
	if l.client != nil {
		return nil
	}
	parities := map[string]uint{"none": modbus.PARITY_NONE, "even": modbus.PARITY_EVEN, "odd": modbus.PARITY_ODD}
	client, err := modbus.NewClient(&modbus.ClientConfiguration{
		URL:      l.settings.URL,
		Speed:    uint(l.settings.Baud),
		Parity:   parities[l.settings.Parity],
		StopBits: uint(l.settings.StopBits),
		Timeout:  l.settings.ReplyTimeout,
		Logger:   log.New(io.Discard, "", 0),
	})
	if err != nil {
		return err
	}
	if err := client.Open(); err != nil {
		return fmt.Errorf("%s cannot be opened: %w", l.settings.URL, err)
	}
	l.client = client
	time.Sleep(l.settings.ConnectDelay)
	return nil
}

func (l *line) close() {
	if l.client != nil {
		l.client.Close()
		l.client = nil
	}
}

// request sends one request to a unit. After any failure but an exception, the line is closed.
func (l *line) request(at location, send func() error) error {
	if err := l.resynchronise(at); err != nil {
		return err
	}
	return l.exchange(at, send)
}

func (l *line) exchange(at location, send func() error) error {
	if err := l.open(); err != nil {
		return err
	}
	_ = l.client.SetUnitId(at.UnitID) // it cannot fail
	err := send()
	if err != nil && !isException(err) {
		l.close()
		l.unanswered = strings.HasPrefix(l.settings.URL, "rtu")
	}
	if err != nil {
		return fmt.Errorf("unit %d, address %d: %w", at.UnitID, at.Address, err)
	}
	return nil
}

// resynchronise gets rid of late replies. RTU does not number its requests, so one register's late reply would be
// taken for the next one's, and so on for good. Once any reply has come, the others follow, and reopening discards them.
func (l *line) resynchronise(at location) error {
	if !l.unanswered {
		return nil
	}
	err := l.exchange(at, func() error {
		_, err := l.readWords(at, 1)
		return err
	})
	if err != nil && !isException(err) {
		return err
	}
	time.Sleep(l.settings.ReplyTimeout)
	l.close()
	l.unanswered = false
	return nil
}

func (l *line) read(at location, count int) (words []uint16, err error) {
	err = l.request(at, func() (err error) {
		words, err = l.readWords(at, count)
		return err
	})
	return words, err
}

func (l *line) readWords(at location, count int) ([]uint16, error) {
	switch at.Table {
	case coilTable:
		on, err := l.client.ReadCoil(at.Address)
		if on {
			return []uint16{1}, err
		}
		return []uint16{0}, err
	case inputTable:
		return l.client.ReadRegisters(at.Address, uint16(count), modbus.INPUT_REGISTER)
	}
	return l.client.ReadRegisters(at.Address, uint16(count), modbus.HOLDING_REGISTER)
}

func (l *line) write(at location, words []uint16, multiple bool) error {
	return l.request(at, func() error {
		switch {
		case at.Table == coilTable:
			return l.client.WriteCoil(at.Address, words[0] != 0)
		case len(words) == 1 && !multiple:
			return l.client.WriteRegister(at.Address, words[0])
		}
		return l.client.WriteRegisters(at.Address, words)
	})
}

// refusal is a failure that the same request would meet again.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

func refuse(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

var (
	refusingExceptions = []error{modbus.ErrIllegalFunction, modbus.ErrIllegalDataAddress, modbus.ErrIllegalDataValue, modbus.ErrServerDeviceFailure}
	passingExceptions  = []error{modbus.ErrAcknowledge, modbus.ErrServerDeviceBusy, modbus.ErrGWPathUnavailable, modbus.ErrGWTargetFailedToRespond}
)

func isAmong(err error, known []error) bool {
	return slices.ContainsFunc(known, func(one error) bool { return errors.Is(err, one) })
}

func isRefusal(err error) bool {
	return errors.As(err, new(refusal)) || isAmong(err, refusingExceptions)
}

func isException(err error) bool {
	return isAmong(err, refusingExceptions) || isAmong(err, passingExceptions)
}
