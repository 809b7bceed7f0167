package driver

import (
	"encoding/json"
	"fmt"
	"math"

	"github.com/edgerule/edgerule/internal/control/host"
	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/rule/model"
)

// newReplayer returns a function that makes a logged decision again from its logged inputs.
func newReplayer(m *model.Model) (host.Replayer, error) {
	dispatcher, err := newDispatcher(m)
	if err != nil {
		return nil, err
	}
	return func(record protocol.Record, view series.View) (string, error) {
		var inputs decisionInputs
		if err := json.Unmarshal(record.Basis, &inputs); err != nil {
			return "", err
		}
		dispatcher.Memory = inputs.Memory
		command, _ := inputs.take(dispatcher, view) // a failure shows in the command
		scale := math.Abs(record.RawPowerW)
		for _, slot := range dispatcher.Memory.Plan.Slots {
			scale = max(scale, math.Abs(slot.PowerW))
		}
		if host.Differs(command.PowerW, record.PowerW, scale) || string(command.Source) != record.Source {
			return fmt.Sprintf("logged %v W (%s), now %v W (%s)", record.PowerW, record.Source, command.PowerW, command.Source), nil
		}
		for i, again := range command.Assets {
			info := dispatcher.site.Assets[i].Info()
			logged := record.Assets[info.Name]
			if host.Differs(info.Reported(again.PowerW), logged.PowerW, info.MaxW) || again.StandbyW != logged.StandbyW || string(again.Source) != logged.Source {
				return fmt.Sprintf("%s: logged %v W (%s), now %v W (%s)", info.Name, logged.PowerW+logged.StandbyW, logged.Source, info.Reported(again.PowerW)+again.StandbyW, again.Source), nil
			}
		}
		return "", nil
	}, nil
}
