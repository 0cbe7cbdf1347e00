//! Tests of the real binary. They make one program, so that it is linked once.

mod autopilot;
mod background;
mod flight;
mod log_files;
#[path = "../needs/mod.rs"]
mod needs;
mod program;
#[path = "../fixtures/radio_format_1.rs"]
mod radio_format_1;
mod scene;

mod areas;
mod calibrate;
mod cameras;
mod cards;
mod colours;
mod damage;
mod datasets;
mod delivery;
mod desktop;
mod efforts;
mod eval_formats;
mod eval_references;
mod exports;
mod finding;
mod layout;
mod library;
mod links;
mod logged_flights;
mod makers;
mod merge;
mod migrations;
mod misbehaving;
mod missions;
mod models;
mod night;
mod onboard;
mod packages;
mod photos;
mod places;
mod placing;
mod plans;
mod positions;
mod released;
mod released_radio;
mod reports;
mod review;
mod services;
mod streams;
mod team;
mod telemetry;
mod thermal;
mod videos;
mod windows;
