package memory

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"
)

func TestARefusalGivesBothFigures(t *testing.T) {
	l := limit{500 * MB, "this machine has"}
	if err := l.check(380 * MB); err != nil {
		t.Error(err)
	}
	const want = "520 MB of memory, more than the 500 MB that this machine has"
	if err := l.check(400 * MB); err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
	if Check(MB) != nil || Check(1<<50) == nil {
		t.Error("want a megabyte to fit, and a petabyte not to")
	}
}

func TestTheHeapGrowsLessWhileItIsLarge(t *testing.T) {
	t.Setenv("GOGC", "")
	Conserve()
	collectUntil := func(percent uint64) {
		samples := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		for metrics.Read(samples); samples[0].Value.Uint64() != percent; metrics.Read(samples) {
			runtime.GC()
			time.Sleep(time.Millisecond)
		}
	}
	large := make([]byte, 200*MB)
	collectUntil(leastGrowthPercent)
	runtime.KeepAlive(large)
	collectUntil(100)
}
