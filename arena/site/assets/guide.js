// Sets up the button that copies the starter bot. The button is absent if the game's bots use no kit.
"use strict";
if (document.getElementById("copy")) pieces.copies(...["copy", "starter", "copied"].map((id) => document.getElementById(id)));
