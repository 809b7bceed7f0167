// The replies of the page's API. docs/topics.md describes the status and the plans.

/**
 * @typedef {object} Live
 * @property {string} name
 * @property {string} version
 * @property {string} zone
 * @property {string} revision
 * @property {{method?: string, candidate?: string, from?: string, to?: string, bytes: number, step_s: number}} model
 * @property {Nameplate} [battery]
 * @property {Status} status
 */

/**
 * @typedef {object} Nameplate
 * @property {number} capacity_kwh
 * @property {number} charge_w
 * @property {number} discharge_w
 * @property {number} min_soc_percent
 * @property {number} max_soc_percent
 * @property {boolean} [absent]
 * @property {boolean} metered
 * @property {string} currency
 * @property {Record<string, number>} [car_kwh]
 */

/**
 * @typedef {object} Status
 * @property {string} time
 * @property {string} model
 * @property {string} kind
 * @property {boolean} [shadow]
 * @property {string[]} lacks
 * @property {Record<string, string>} alarms
 * @property {{time: string, topic: string, cause: string}[]} problems
 * @property {{decisions: number, fallbacks: number}} counts
 * @property {Setpoint} [setpoint]
 * @property {{soc_percent?: number, charge_limit_w?: number, discharge_limit_w?: number}} [inputs]
 * @property {Override} [override]
 * @property {number} [reserve_percent]
 * @property {(Block & {product: string})[]} [awards]
 * @property {{left: number, until: string}} [cycles]
 * @property {Record<string, Asset>} [assets]
 * @property {{name: string, online: boolean, heard?: string, detail?: string}[]} [connections]
 * @property {{update?: {on_trial: boolean}}} [details]
 */

/** @typedef {{power_w: number, until: string}} Override */

/**
 * @typedef {object} Setpoint
 * @property {number} power_w
 * @property {string} source
 * @property {string} reason
 * @property {string} [mode]
 * @property {{grid_w?: number, battery_w?: number, net_load_w?: number, load_w?: number, solar_w?: number}} [measured]
 */

/** @typedef {{power_w?: number, soc_percent?: number, temperature_c?: number, plugged?: boolean}} AssetReadings */

/**
 * @typedef {object} Asset
 * @property {{sort: string, power_w: number, on: boolean, source: string, reason: string, measured?: AssetReadings}} setpoint
 * @property {boolean} controlled
 * @property {number} max_power_w
 * @property {{energy_kwh?: number, soc_percent?: number, leave: string}} [need]
 * @property {number} [short_kwh]
 * @property {boolean} [charge_now]
 * @property {Override} [override]
 * @property {number} saved
 */

/**
 * @typedef {object} History
 * @property {Record<string, Plan> & {bid?: Bid, offer?: Offer}} plans
 * @property {Slot[]} slots
 * @property {Record<string, (number | null)[]>} powers
 * @property {string} powers_from
 * @property {{days: Record<string, Money>, months: Record<string, Money>}} savings
 * @property {Decision[]} decisions
 */

/** @typedef {{saved: number, parts?: Record<string, number>, over_self_consumption?: number, bill?: number}} Money */

/** @typedef {{start: string, price_unit: string, bands: {price: number, power_w: number}[] | null}} Bid */

/** @typedef {{start: string, end: string, power_w: number}} Block */

/** @typedef {{products: {product: string, gate: string, blocks: Block[]}[] | null}} Offer */

/** @typedef {{active: boolean, sort?: string, expected_gain?: number, price_unit?: string, slots?: PlanSlot[]}} Plan */

/**
 * @typedef {object} PlanSlot
 * @property {string} start
 * @property {string} end
 * @property {number} power_w
 * @property {number} [soc_percent]
 * @property {number} [price]
 * @property {number} [export_price]
 * @property {number} [net_load_w]
 * @property {number} [curtailed_w]
 * @property {number} [need_kwh]
 * @property {number} [temperature_c]
 */

/**
 * @typedef {object} Slot
 * @property {string} start
 * @property {string} end
 * @property {number} hours
 * @property {number} [charged_wh]
 * @property {number} [discharged_wh]
 * @property {number} [planned_wh]
 * @property {number} [soc_percent]
 * @property {Record<string, {sort: string, energy_wh?: number, soc_percent?: number, temperature_c?: number}>} [assets]
 * @property {Record<string, number>} [held_wh]
 * @property {string} price_unit
 * @property {number} [planned_price]
 * @property {number} [price]
 * @property {number} [export_price]
 * @property {number} [net_load_w]
 */

/**
 * @typedef {object} Decision
 * @property {string} time
 * @property {string} sort
 * @property {number} power_w
 * @property {string} [mode]
 * @property {string} source
 * @property {string} reason
 * @property {Record<string, {sort: string, power_w: number, source: string, reason: string}>} [assets]
 */

/**
 * @typedef {object} Order
 * @property {{time: string, id: string | number, total: number, binding?: string[], notes?: string[], measures?: Record<string, number>}[]} answers
 * @property {{header: string[] | null, rows: (string | number | null)[][] | null}} table
 */

/** @typedef {{signed_in: boolean, token_file?: string}} Access */

export {};
