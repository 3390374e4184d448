// The button that copies the starter. A game whose bots use no kit has none.
"use strict";
if (document.getElementById("copy")) pieces.copies(...["copy", "starter", "copied"].map((id) => document.getElementById(id)));
