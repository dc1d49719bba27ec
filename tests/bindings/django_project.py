"""The settings and the one view of a Django project. Its app `shop` has the manual's models.py."""

from django.http import HttpResponse
from django.urls import path

SECRET_KEY = "test"
DEBUG = True
INSTALLED_APPS = ["shop"]
ROOT_URLCONF = __name__
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "shop.sqlite"}}


def order(request):
    from shop.models import Order

    return HttpResponse(f"{Order.objects.create().id}\n")


urlpatterns = [path("", order)]
