package driver_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/testkit/models"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/runtime/message"
)

const bidSlot = 5 * time.Minute

var bidStart = time.Date(2024, 9, 19, 22, 0, 0, 0, time.UTC)

// biddingRig starts the real-time example's battery of 2 MWh and 1 MW, with its history and half full.
func biddingRig(t *testing.T, set ...string) *simulate.Rig {
	t.Helper()
	data, err := models.Sample(t.TempDir(), "realtime", 22*288)
	if err != nil {
		t.Fatal(err)
	}
	set = append(set, "train.method=value", "train.epochs=1", "train.validation_percent=0")
	m, history, err := models.Train(t.Context(), "../../../../examples/realtime-only-battery.toml", data, set...)
	if err != nil {
		t.Fatal(err)
	}
	r := simulate.NewRig(t, control.Options{Model: m}, bidStart)
	r.SendAll(simulate.NewMarket(m, history, bidStart.AddDate(0, 0, -9)).Due(bidStart)...)
	r.SendAll(soc(50))
	return r
}

func lastBid(r *simulate.Rig) (bid message.BidPayload) {
	r.Decode(message.Bid, &bid)
	return bid
}

func clearedW(payload message.BidPayload, price float64) float64 {
	var bid battery.Bid
	for _, band := range payload.Bands {
		bid.Bands = append(bid.Bands, battery.BidBand(band))
	}
	return bid.Clear(price)
}

func TestWhateverABidClearsForIsDelivered(t *testing.T) {
	for _, gate := range []int{0, 17} {
		r := biddingRig(t, "bid.binding=true", "bid.bands=6", fmt.Sprint("bid.gate_minutes=", gate),
			"battery.soc_min_percent=20", "battery.soc_max_percent=70", "battery.max_cycles_per_day=0.8")
		random := rand.New(rand.NewPCG(1, uint64(gate)))
		standing := map[int64]message.BidPayload{}
		percent, lowest, highest := 50.0, 50.0, 50.0
		for slot := range 150 {
			bid := lastBid(r)
			checkBid(t, bid, 6, r.Clock.Time())
			standing[bid.Start.Unix()] = bid
			storedW := min(r.Setpoint().PowerW*0.9, 0) + max(r.Setpoint().PowerW/0.9, 0)
			percent -= storedW * bidSlot.Hours() / 2e4
			lowest, highest = min(lowest, percent), max(highest, percent)
			// Long runs of one extreme take the battery to each limit.
			price := []float64{-200, 5000, 30}[slot/20%3] + 40*random.NormFloat64()
			r.Wait(bidSlot, soc(percent), simulate.Reading(message.Input+"price", price))
			if want := clearedW(standing[r.Clock.Time().Unix()], price); math.Abs(r.Setpoint().PowerW-want) > 1 {
				t.Fatalf("gate %d, slot %d: %.0f W cleared, and the setpoint is %+v", gate, slot, want, r.Setpoint())
			}
		}
		if math.Abs(lowest-20) > 0.1 || math.Abs(highest-70) > 0.1 {
			t.Errorf("gate %d: the charge went from %.2f to %.2f %%", gate, lowest, highest)
		}
		r.Kill()
		if simulate.Replay(t, r.Options.StateDir) == 0 {
			t.Error("no decision was replayed")
		}
	}
}

func checkBid(t *testing.T, bid message.BidPayload, bands int, now time.Time) {
	t.Helper()
	if !bid.Gate.After(now) || bid.Gate.Sub(now) > bidSlot || len(bid.Bands) != 0 && len(bid.Bands) != bands {
		t.Fatalf("at %v the bid is %+v", now, bid)
	}
	for i := 1; i < len(bid.Bands); i++ {
		if bid.Bands[i].Price < bid.Bands[i-1].Price || bid.Bands[i].PowerW <= bid.Bands[i-1].PowerW {
			t.Fatalf("the bands do not rise: %+v", bid.Bands)
		}
	}
}

func TestADispatchedPowerHoldsForItsSlotWithinTheLimits(t *testing.T) {
	r := biddingRig(t, "bid.binding=true", "series.price.known=afterwards")
	r.Wait(bidSlot, soc(50))
	wantSetpoint(t, r, 0, "plan", "cleared")
	r.Send(message.Dispatch, "400000")
	wantSetpoint(t, r, 400_000, "plan", "cleared")
	r.Send(message.Dispatch, "-5e6")
	wantSetpoint(t, r, -1e6, "plan", "cleared")
	r.SendAll(retained(message.Dispatch, "1"))
	wantProblem(t, r, message.Dispatch, "retained")
	r.Wait(bidSlot, soc(53.75))
	if powerW := r.Setpoint().PowerW; powerW != 0 {
		t.Errorf("the next slot has %v W", powerW)
	}
}

func TestABidThatDoesNotBindIsPublishedAndWithdrawn(t *testing.T) {
	r := biddingRig(t)
	if bid := lastBid(r); bid.Binding || len(bid.Bands) != 10 || !bid.Start.Equal(bidStart.Add(bidSlot)) {
		t.Fatalf("the bid is %+v", bid)
	}
	r.Send(message.Input+"price", "3000")
	wantSetpoint(t, r, 1e6, "plan", "above what stored energy is worth")
	r.Send(message.Dispatch, "0")
	wantProblem(t, r, message.Dispatch, "bid.binding")
	r.Send(message.Soc, "unavailable")
	if bid := lastBid(r); len(bid.Bands) != 0 {
		t.Errorf("without a state of charge the bid is %+v", bid)
	}
}
