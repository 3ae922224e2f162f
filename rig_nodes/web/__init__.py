"""The server behind the browser and headset page. Private."""
