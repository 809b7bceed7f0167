package daemon

import (
	"slices"
	"testing"

	"github.com/edgerule/edgerule/runtime/message"
)

func TestAvailabilityCountsOnlyWhileTheBrokerBringsTheCharge(t *testing.T) {
	var got []string
	filter := inputFilter{deliver: func(m message.Message) { got = append(got, m.Topic+"="+string(m.Payload)) }}
	filter.fromDevice(message.Message{Topic: "in/price", Payload: []byte("80")})
	filter.fromBroker(message.Message{Topic: message.Availability, Payload: []byte("offline")})
	filter.fromDevice(message.Message{Topic: message.Soc, Payload: []byte("50")})
	filter.fromBroker(message.ConnectionLost())
	filter.fromBroker(message.Message{Topic: message.Reserve, Payload: []byte("20")})
	filter.fromDevice(message.Message{Topic: message.Soc, Payload: []byte("51")})
	want := []string{"in/price=80", "availability=offline", "availability=", "in/soc=50", "set/reserve_percent=20", "in/soc=51"}
	if !slices.Equal(got, want) {
		t.Errorf("the controller gets %q, want %q", got, want)
	}
}
