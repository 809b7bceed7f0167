// What each alarm means, and what to do about it. docs/controller.md lists the keys.

import { words } from "./format.js";

/**
 * The first pattern that matches an alarm's key counts. $1 in a title is the name in the key.
 * @type {[key: RegExp, title: string, advice: string][]}
 */
const alarms = [
  [/^soc$/, "The state of charge cannot be used",
    "Check that the inverter or its gateway is on, and reports the charge in percent. The plan resumes by itself with a good reading."],
  [/^clock$/, "The clock cannot be trusted",
    "Check the time on the controller’s machine, and that it reaches a time server. The plan resumes a minute after the clock is right."],
  [/^late_(.+)$/, "Values of $1 are late",
    "Check the source under Connections, or the job that sends them. Until they come, the plan uses earlier days."],
  [/^unit_(.+)$/, "The unit of $1 looks wrong",
    "Compare the source’s unit with the model’s: cents or whole currency, and kWh or MWh. Correct its scale in the configuration."],
  [/^power_departure$/, "The battery does not follow its setpoint",
    "Check that the inverter takes outside control, and that no schedule or limit of its own is in the way."],
  [/^power_sign$/, "The battery moves the wrong way",
    "Change to shadow mode now. Then correct the sign of the setpoint or of the battery’s power in the configuration."],
  [/^power_balance$/, "The power readings do not add up",
    "Compare the grid, battery, load and solar readings with the inverter’s display. One has a wrong sign or scale, or is stuck."],
  [/^input_(.+)$/, "$1 cannot be planned",
    "If a car’s need is not known, give it under Next trip. Otherwise check that the device is on and reports to the controller. It runs under its own control meanwhile."],
  [/^power_departure_(.+)$/, "The setpoint of $1 is not followed",
    "If it is full, there is nothing to do. Otherwise check that it takes outside control, and that no timer or limit of its own is in the way."],
  [/^short_(.+)$/, "$1 will not be ready in time", "Leave later, ask for less under Next trip, or switch off other large loads."],
  [/^award$/, "An awarded reserve cannot be kept",
    "Lift the limit that is in the way, or put the reading right. If you cannot, tell the grid operator or your trader now."],
  [/^offer$/, "Less reserve is offered than could be", "Send the recent prices that are missing before the gate closes. The offer is then made again."],
  [/^duplicate_id$/, "Two controllers have this id", "Stop the other controller, or give it an id of its own."],
  [/^output$/, "A command cannot be worked out", "Check that the gateway still sends the readings that are named here."],
  [/^model$/, "The model made no plan",
    "The controller has fallen back to a safe rule. If this lasts, roll back to the previous model, or train a new one."],
  [/^update$/, "A new model was rolled back", "The previous model is running. Evaluate the new one on this site’s history before you push it again."],
  [/^drift_inputs$/, "The inputs differ from the training data",
    "If a sensor or a unit has changed, put that right. If the site itself has changed, retrain the model."],
  [/^drift_results$/, "The results are worse than in training", "Pull this site’s history, and retrain the model on it."],
  [/^log$/, "The log cannot be written", "Free some space on the controller’s disk, or replace its card. The controller tries again by itself."],
  [/^log_damaged$/, "The log was damaged",
    "Check the reserve, and send the history again if it was lost. A restart clears this alarm. If it comes back, replace the disk or card."],
  [/^broker$/, "The broker cannot be reached", "Check that the broker runs, and its address and password in the configuration."],
  [/^source\.(.+)$/, "The source of $1 fails",
    "Check the controller’s internet connection, and the source’s settings and token. The controller keeps trying by itself."],
  [/^modbus\.(.+)$/, "There is trouble with $1 on Modbus",
    "Check the device’s power, cable and address, and that Modbus is switched on. “edgeruled check” shows each reading and what is wrong with it."],
];

const general = "It clears by itself when its cause has gone. If it stays, look up its key in the manual’s list of alarms, and read the controller’s journal.";

/** @param {string} key */
export function adviceOn(key) {
  const known = alarms.find(([pattern]) => pattern.test(key));
  if (!known) return { title: `Alarm: ${words(key)}`, advice: general };
  const [pattern, title, advice] = known;
  return { title: words(key.replace(pattern, title)), advice };
}
